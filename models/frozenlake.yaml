name: FrozenLake
source: Gymnasium, FrozenLake-v1, slippery
gamma: 1
grid:
  map: |
    S F F F
    F H F H
    F F F H
    H F F G
  slip: 2/3
  actions: [left, down, right, up]
  names: s{index}
