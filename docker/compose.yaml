# SQL Server with the catalog, two agents and the dashboard, to try on one machine. See docs/containers.md.
name: ssisdb

x-ssisdb: &ssisdb
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment: &catalog
    SSISDB_SERVER: Server=db;Database=SSISDB;User Id=sa;Password=${SA_PASSWORD};TrustServerCertificate=yes
  depends_on:
    install:
      condition: service_completed_successfully

services:
  db:
    image: ${MSSQL_IMAGE:?set it to the full name of Microsoft's mssql/server image, without a tag}:2022-latest
    platform: linux/amd64
    environment:
      ACCEPT_EULA: ${ACCEPT_EULA:?set it to Y if you accept the licence of SQL Server Developer}
      MSSQL_SA_PASSWORD: ${SA_PASSWORD:?choose one of capitals, small letters and digits}
      SQLCMDPASSWORD: ${SA_PASSWORD}
    ports:
      - 127.0.0.1:1433:1433
    volumes:
      - databases:/var/opt/mssql
    healthcheck:
      # It accepts logins before it has recovered the databases.
      test:
        - CMD
        - /opt/mssql-tools18/bin/sqlcmd
        - -C
        - -b
        - -Usa
        - -Q
        - IF EXISTS (SELECT 1 FROM sys.databases WHERE state <> 0) THROW 50000, 'starting', 1
      interval: 5s
      retries: 30

  install:
    <<: *ssisdb
    command: install
    environment:
      <<: *catalog
      SSISDB_KEY_PASSWORD: ${KEY_PASSWORD:?choose another, and keep it with your backups}
    depends_on:
      db:
        condition: service_healthy

  agent:
    <<: *ssisdb
    command: agent
    restart: unless-stopped
    stop_grace_period: 330s # grace_seconds, and time to cancel what is left
    deploy:
      replicas: 2
    configs:
      - source: settings
        target: /home/ssisdb/ssisdb.toml

  dashboard:
    <<: *ssisdb
    command: dashboard --host 0.0.0.0
    restart: unless-stopped
    environment:
      SSISDB_SERVER: Server=db;Database=SSISDB;TrustServerCertificate=yes
    ports:
      - 127.0.0.1:8433:8433

configs:
  settings:
    content: |
      [servers]
      'localhost\*' = 'Server=db;User Id=sa;Password=${SA_PASSWORD};TrustServerCertificate=yes'

volumes:
  databases:
