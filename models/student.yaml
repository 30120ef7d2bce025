name: Student MDP
source: Silver, UCL course on reinforcement learning, lecture 2
gamma: 1
start: class1
terminals: [sleep]
states:
  class1:
    study: {to: class2, reward: -2}
    facebook: {to: facebook, reward: -1}
  class2:
    study: {to: class3, reward: -2}
    sleep: {to: sleep}
  class3:
    study: {to: sleep, reward: 10}
    # The slides print q*(class3, pub) = 8.4, which leaves out this reward. It is 9.4.
    pub: {to: {class1: 0.2, class2: 0.4, class3: 0.4}, reward: 1}
  facebook:
    facebook: {to: facebook, reward: -1}
    quit: {to: class1}
