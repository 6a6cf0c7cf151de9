version: 1
metadata:
  content_hash:
    linux-64: 7ee38051ace0777235ca52c0abbe683f6f83da6cbb7fd3b66d87c5294d10dd1c
    win-64: c9598cf47ce11636a9096a3f1bba218b59c7269e0c6e1a8fcf0e4a84c6c70c1e
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-64
  - win-64
  sources:
  - environment.yml
package:
- name: python
  version: 3.11.17
  manager: conda
  platform: linux-64
  dependencies:
    __glibc: '>=2.17,<3.0.a0'
    bzip2: '>=1.0.8,<2.0a0'
    ld_impl_linux-64: '>=2.36.1'
    libexpat: '>=2.8.5,<3.0a0'
    libffi: '>=3.7.0,<3.8.0a0'
    libgcc: '>=15'
    liblzma: '>=5.8.3,<6.0a0'
    libnsl: '>=2.0.1,<2.1.0a0'
    libpython: 3.11.17
    libsqlite: '>=3.54.0,<4.0a0'
    libuuid: '>=2.42.4,<3.0a0'
    libxcrypt: '>=4.4.38'
    libzlib: '>=1.3.2,<2.0a0'
    ncurses: '>=6.6,<7.0a0'
    openssl: '>=3.5.9,<4.0a0'
    pip: ''
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: http://127.0.0.1/conda-forge/linux-64/python-3.11.17-h5f976f7_2_cpython.conda
  hash:
    md5: 473514bec154e4f8729a8475d721ea6c
    sha256: 4429baf50718406938c256b8b65bc4fbbaeb9b1513ba161f618908f302cc03e3
  category: main
  optional: false
- name: python
  version: 3.11.16
  manager: conda
  platform: win-64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    libexpat: '>=2.8.1,<3.0a0'
    libffi: '>=3.7.0,<3.8.0a0'
    liblzma: '>=5.8.3,<6.0a0'
    libsqlite: '>=3.53.4,<4.0a0'
    libzlib: '>=1.3.2,<2.0a0'
    openssl: '>=3.5.7,<4.0a0'
    pip: ''
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
    ucrt: '>=10.0.20348.0'
    vc: '>=14.3,<15'
    vc14_runtime: '>=14.44.35208'
  url: http://127.0.0.1/conda-forge/win-64/python-3.11.16-hb12b558_0_cpython.conda
  hash:
    md5: b5ac151425a8d29f57a0f4113a0ed415
    sha256: 2d6b42b3749d92a07ebb74fb02e1c4a3b8082cc2dede986351f8fd07a803de56
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: http://127.0.0.1/packages/b3/38/89ba8ad64ae25be8de66a6d463314cf1eb366222074cfda9ee839c56a4b4/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: win-64
  dependencies: {}
  url: http://127.0.0.1/packages/b3/38/89ba8ad64ae25be8de66a6d463314cf1eb366222074cfda9ee839c56a4b4/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false

