name: 5x5 gridworld
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Examples 3.5 and 3.8
gamma: 0.9
grid:
  map: |
    . A . B .
    . . . . .
    . . . b .
    . . . . .
    . a . . .
  bump_reward: -1
  cells:
    A: {jump_to: a, jump_reward: 10}
    B: {jump_to: b, jump_reward: 5}
  actions: [north, south, east, west]
