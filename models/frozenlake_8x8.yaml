name: FrozenLake 8x8
source: Gymnasium, FrozenLake8x8-v1, slippery
gamma: 0.99
grid:
  map: |
    S F F F F F F F
    F F F F F F F F
    F F F H F F F F
    F F F F F H F F
    F F F H F F F F
    F H H F F F H F
    F H F F H F H F
    F F F H F F F G
  slip: 2/3
  actions: [left, down, right, up]
  names: s{index}
