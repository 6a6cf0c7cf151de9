channels: [conda-forge]
dependencies: [python=3.11, pip, {pip: [mdurl]}]
platforms: [linux-64, win-64]
