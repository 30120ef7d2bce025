name: Recycling robot
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Examples 3.3 and 3.9
gamma: gamma
start: high
states:
  high:
    search: {to: {high: alpha, low: 1 - alpha}, reward: r_search}
    wait: {to: high, reward: r_wait}
  low:
    search:
      - {to: high, p: 1 - beta, reward: -3}  # the battery runs out, and the robot is rescued
      - {to: low, p: beta, reward: r_search}
    wait: {to: low, reward: r_wait}
    recharge: {to: high}
