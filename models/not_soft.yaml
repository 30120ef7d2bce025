# Always taking the prize is worth 1. That policy is not epsilon-soft, and its epsilon-greedy
# "improvement" is worth only 1 - epsilon/2.
name: A policy that is not soft
source: This package, as a counterexample to "epsilon-greedy improves on any policy"
gamma: 1
start: door
terminals: [out]
states:
  door:
    prize: {to: out, reward: 1}
    blank: {to: out}
