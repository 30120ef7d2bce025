name: Random walk
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Example 6.2
gamma: 1
start: C
terminals: [left_end, right_end]
states:
  A: {to: {left_end: 1/2, B: 1/2}}
  B: {to: {A: 1/2, C: 1/2}}
  C: {to: {B: 1/2, D: 1/2}}
  D: {to: {C: 1/2, E: 1/2}}
  E:
    - {to: D, p: 1/2}
    - {to: right_end, p: 1/2, reward: 1}
