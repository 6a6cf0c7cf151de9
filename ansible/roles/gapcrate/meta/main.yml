---
galaxy_info:
  author: The gapcrate project
  namespace: gapcrate
  role_name: gapcrate
  description: Installs a gapcrate bundle on Linux hosts, tests it, and rolls back a host that fails
  license: MIT
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
