# The book's living reward is r = -0.04.
name: The 4x3 world
source: Russell and Norvig, Artificial Intelligence, 3rd ed., chapter 17
gamma: 1
grid:
  map: |
    . . . +
    . # . -
    S . . .
  slip: 0.2
  step_reward: r
  cells:
    "+": {value: 1}
    "-": {value: -1}
  names: x{x}y{y}
