name: Set up a runner
description: Adds to one of GitHub's own images what `npm test` starts from

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
    - uses: actions/setup-python@v6
      with:
        python-version: '3.13'
    - run: rustup default 1.95.0
      shell: bash
    # dsh 0.2.1's sandbox. Ubuntu denies it namespaces by default.
    - if: runner.os == 'Linux'
      run: sudo apt-get update && sudo apt-get install bubblewrap && sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      shell: bash
