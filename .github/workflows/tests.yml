name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  local-server:
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  sql-server:
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        version: [2019, 2022]
    env:
      MSSQL_IMAGE: ${{ vars.MSSQL_IMAGE }}
      VERSION: ${{ matrix.version }}
      MSSQL_SA_PASSWORD: Throwaway-Passw0rd
      SSISDB_TEST_SERVER: Server=127.0.0.1,1433;User Id=sa;Password=Throwaway-Passw0rd;TrustServerCertificate=yes
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Start SQL Server
        run: |
          image=${MSSQL_IMAGE:?set this repository variable to the full name of the mssql/server image}
          docker run --detach --publish 127.0.0.1:1433:1433 --env ACCEPT_EULA=Y --env MSSQL_SA_PASSWORD \
            "$image:$VERSION-latest"
      - run: make .venv/dev-installed && .venv/bin/ssisdb setup-scripts
      - name: Wait for SQL Server
        timeout-minutes: 3
        run: until .venv/bin/ssisdb sql --server "$SSISDB_TEST_SERVER" -Q 'SELECT @@VERSION'; do sleep 2; done
      - run: >-
          .venv/bin/pytest -m 'slow or not slow'
          tests/contract tests/acceptance tests/doctor tests/importing tests/dashboard

  image:
    runs-on: ubuntu-22.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker build --file docker/Dockerfile --tag ssisdb .
      - run: docker run --rm ssisdb demo
