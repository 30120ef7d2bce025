name: Cliff walking
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Example 6.6
gamma: 1
grid:
  map: |
    . . . . . . . . . . . .
    . . . . . . . . . . . .
    . . . . . . . . . . . .
    S C C C C C C C C C C G
  step_reward: -1
  cells:
    C: {send_to: S, reward: -100}
    G: {terminal: true}
  actions: [up, right, down, left]
