# The exercise asks for the best policy at gamma 0, 0.5 and 0.9, so the model leaves gamma open.
name: Left or right
source: Sutton and Barto, Reinforcement Learning, 2nd ed., Exercise 3.22
start: top
states:
  top:
    left: {to: L, reward: 1}
    right: {to: R}
  L:
    back: {to: top}
  R:
    back: {to: top, reward: 2}
