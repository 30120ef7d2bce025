name: 4x4 gridworld
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Example 4.1
gamma: 1
grid:
  map: |
    T . . .
    . . . .
    . . . .
    . . . T
  step_reward: -1
  cells:
    T: {terminal: true}
  actions: [up, down, right, left]
  names: s{index}
