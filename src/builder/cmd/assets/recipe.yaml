# Build this with `gapcrate build FILE`. Every key is optional.

# The framework, CUDA, cuDNN and Python, as in "tf-gpu 2.10 + CUDA 11.2". What is left out is filled in.
stack: SPEC

# The bundle's name, if it is not this file's.
#name: lab

# Packages from the Python index, as pip takes them, and from conda.
#pip: [pandas, "scikit-learn<2"]
#conda: [ffmpeg]

# Files that you have already: requirements.txt, environment.yml, a lock, or the folder of a project.
#requirements: [requirements.txt]

# Limits on packages, should anything need them; and versions to take whatever a package says.
#constraints: ["numpy<2"]
#overrides: ["protobuf==3.20.3"]

# Where CUDA and cuDNN come from: conda, wheels, or nvidia, whose toolkit has nvcc.
#cuda-from: nvidia

# NVIDIA's files that you hold already, a driver, data and your own code.
#files:
#  - downloads/cudnn-10.1-linux-x64-v7.6.5.32.tgz
#  - {path: data.zip, to: share/data, unpack: true}
#  - {path: my-project, to: work, exclude: ['*.log', outputs/]}

# Variables to set in the installed environment.
#env: {OMP_NUM_THREADS: 4}

# The machine that the bundle is for. `ldd --version` and `nvidia-smi` there show these.
#target: {platform: linux-64, glibc: 2.17, gpu: RTX 3090, driver: 470.82}

# Packages that you use only on the CPU. They get no CUDA, and need not fit the card.
#cpu-only: [xgboost]

# Take only what had been published by then.
#exclude-newer: 2024-06-01

# Never build a package from source, which would run its code here.
#no-build: true

# Bundle no Python and nothing from conda, and install into a venv of the target's own Python.
#wheels-only: true

# Where packages come from, if pip's and conda's own settings are not right.
#index-url: https://mirror.example.org/simple
#find-links: [wheels]
#channels: [conda-forge]
