# Checks agentweb on Google's emulator images. This workflow has not yet been run.
name: Emulators

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: emulators-${{ github.ref }}
  cancel-in-progress: true

jobs:
  emulator:
    name: API ${{ matrix.api }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        api: [30, 34, 36]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install agentweb and what its tests need
        run: scripts/setup

      - name: Let the emulator use KVM
        run: sudo chmod a+rw /dev/kvm

      - name: Run the doctor and the device tests
        uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: ${{ matrix.api }}
          target: google_apis
          arch: x86_64
          profile: pixel_6
          # Animations stay on, since agentweb has to be right while they run.
          disable-animations: false
          # The action runs each line of a script in a shell of its own.
          script: .github/check-device emulator-5554 device-report

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: api-${{ matrix.api }}
          path: device-report
