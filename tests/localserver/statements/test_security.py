"""Logins, permissions, ownership chaining and keys."""

# ruff: noqa: E501

import pymssql
import pytds
import pytest

from tests.support.transcripts import scripts, transcript

SETUP = """
    CREATE USER ann WITHOUT LOGIN CREATE USER bob WITHOUT LOGIN CREATE ROLE staff ALTER ROLE staff ADD MEMBER ann
    CREATE TABLE t (a int) INSERT t VALUES (1)
    GO CREATE VIEW v AS SELECT a FROM t
    GO CREATE PROC p AS SELECT a FROM t
    GO CREATE PROC dynamic AS EXEC ('SELECT a FROM t')
"""

test_permissions = scripts(
    r"""
    EXECUTE AS USER = 'ann' SELECT USER_NAME(), IS_MEMBER('staff'), IS_ROLEMEMBER('db_owner') SELECT a FROM t REVERT SELECT USER_NAME() => ann,1,0 | Msg 229 | dbo
    GRANT SELECT ON t TO staff EXECUTE AS USER = 'ann' SELECT a FROM t DELETE t EXEC p => 1 | Msg 229 | Msg 229
    GRANT SELECT ON SCHEMA::dbo TO ann DENY SELECT ON t TO staff EXEC ('SELECT a FROM t') AS USER = 'ann' REVOKE SELECT ON t FROM staff EXEC ('SELECT a FROM t') AS USER = 'ann' => Msg 229 | 1
    EXEC sp_addrolemember 'db_datareader', 'ann' EXECUTE AS USER = 'ann' SELECT a FROM t INSERT t VALUES (2) TRUNCATE TABLE t => 1 | Msg 229 | Msg 1088
    GRANT UPDATE ON t TO ann EXECUTE AS USER = 'ann' UPDATE t SET a = 2 UPDATE t SET a = 3 WHERE a = 2 REVERT SELECT a FROM t => Msg 229 | 2
    EXECUTE AS USER = 'ann' GO CREATE TABLE u (a int) GO DROP TABLE t GO ALTER TABLE t ADD b int GO CREATE USER x WITHOUT LOGIN GO GRANT SELECT ON t TO ann GO ALTER ROLE db_owner ADD MEMBER ann GO EXECUTE AS USER = 'bob' => Msg 262 | Msg 3701 | Msg 1088 | Msg 15247 | Msg 15151 | Msg 15151 | Msg 15517
    GRANT SELECT ON t TO ann WITH GRANT OPTION EXEC ('GRANT SELECT ON t TO bob') AS USER = 'ann' EXEC ('SELECT a FROM t') AS USER = 'bob' REVOKE SELECT ON t FROM ann GO REVOKE SELECT ON t FROM ann CASCADE EXEC ('SELECT a FROM t') AS USER = 'bob' => 1 | Msg 4611 | Msg 229
    GRANT EXECUTE ON p TO ann EXECUTE AS USER = 'ann' SELECT name FROM sys.objects SELECT OBJECT_ID('t'), OBJECT_DEFINITION(OBJECT_ID('p')), HAS_PERMS_BY_NAME('p', 'OBJECT', 'EXECUTE'), COUNT(*) FROM INFORMATION_SCHEMA.COLUMNS => p | NULL,NULL,1,0
    EXECUTE AS USER = 'ann' CREATE TABLE #t (a int) INSERT #t VALUES (1) SELECT a FROM #t => 1
    EXECUTE AS USER = 'ann' EXEC sp_rename 't', 'u' EXEC sp_addextendedproperty 'x', 1 EXEC sp_addmessage 60009, 16, 'x' EXEC sp_helptext 'p' => Msg 15225 | Msg 15135 | Msg 15247 | Msg 15009
    CREATE SCHEMA own AUTHORIZATION ann GO ALTER USER ann WITH DEFAULT_SCHEMA = own GRANT CREATE TABLE TO ann GO EXECUTE AS USER = 'ann' GO CREATE TABLE t (a int) GO SELECT SCHEMA_NAME(), COUNT(*) FROM t REVERT DROP USER ann DROP ROLE staff => own,0 | Msg 15138 | Msg 15144
    GRANT SELECT (a) ON t TO ann => Msg 40514
    """,
    SETUP,
)

test_ownership_chaining = scripts(
    r"""
    GRANT SELECT ON v TO ann GRANT EXECUTE TO ann DENY SELECT ON t TO ann EXECUTE AS USER = 'ann' SELECT a FROM v EXEC p EXEC dynamic => 1 | 1 | Msg 229
    ALTER AUTHORIZATION ON t TO bob GRANT EXECUTE TO ann EXECUTE AS USER = 'ann' EXEC p => Msg 229
    CREATE PROC q AS TRUNCATE TABLE t GO GRANT EXECUTE TO ann EXECUTE AS USER = 'ann' EXEC q => Msg 1088
    CREATE PROC q WITH EXECUTE AS OWNER AS SELECT USER_NAME() EXEC dynamic GO GRANT EXECUTE ON q TO ann EXECUTE AS USER = 'ann' EXEC q SELECT USER_NAME() => dbo | 1 | ann
    CREATE TABLE u (a int) GO CREATE TRIGGER g ON u AFTER INSERT AS DELETE t GO GRANT INSERT ON u TO ann EXEC ('INSERT u VALUES (1)') AS USER = 'ann' SELECT COUNT(*) FROM t => 0
    CREATE SYNONYM s FOR p GRANT EXECUTE ON s TO ann GO EXECUTE AS USER = 'ann' EXEC s => 1
    CREATE CERTIFICATE c ENCRYPTION BY PASSWORD = 'Key-Passw0rd' WITH SUBJECT = 'x' CREATE USER signer FROM CERTIFICATE c GRANT SELECT ON t TO signer ADD SIGNATURE TO dynamic BY CERTIFICATE c WITH PASSWORD = 'Key-Passw0rd' GRANT EXECUTE TO ann EXECUTE AS USER = 'ann' EXEC dynamic SELECT a FROM t => 1 | Msg 229
    """,
    SETUP,
)

test_keys = scripts(r"""
    CREATE SYMMETRIC KEY k WITH ALGORITHM = AES_256 ENCRYPTION BY PASSWORD = 'Key-Passw0rd' OPEN SYMMETRIC KEY k DECRYPTION BY PASSWORD = 'wrong' OPEN SYMMETRIC KEY k DECRYPTION BY PASSWORD = 'Key-Passw0rd' DECLARE @s varbinary(200) = ENCRYPTBYKEY(KEY_GUID('k'), 'text') SELECT CAST(DECRYPTBYKEY(@s) AS varchar) CLOSE SYMMETRIC KEY k SELECT DECRYPTBYKEY(@s) => Msg 15313 | text | NULL
    CREATE CERTIFICATE c WITH SUBJECT = 'x' => Msg 15581
    CREATE MASTER KEY ENCRYPTION BY PASSWORD = 'Key-Passw0rd' ALTER MASTER KEY DROP ENCRYPTION BY SERVICE MASTER KEY CREATE CERTIFICATE c WITH SUBJECT = 'x' OPEN MASTER KEY DECRYPTION BY PASSWORD = 'Key-Passw0rd' ALTER MASTER KEY ADD ENCRYPTION BY SERVICE MASTER KEY CLOSE MASTER KEY CREATE CERTIFICATE c WITH SUBJECT = 'x' SELECT name FROM sys.certificates => Msg 15581 | c
""")


@pytest.fixture
def login(database):
    """A login that has no user yet. Its name is the database's."""
    database.execute(f"CREATE LOGIN {database.name} WITH PASSWORD = 'Own-Passw0rd'")
    return {"user": database.name, "password": "Own-Passw0rd"}


def test_a_login_needs_a_user_in_the_database(database, login):
    name = database.name
    with database.server.connect(**login) as connection:
        assert transcript(connection, f"USE {name} GO SELECT * FROM {name}.sys.objects") == "Msg 916 | Msg 916"
        assert (
            transcript(connection, "CREATE DATABASE x GO ALTER LOGIN sa DISABLE GO KILL 51")
            == "Msg 262 | Msg 15151 | Msg 6102"
        )
        database.execute(f"CREATE USER member FOR LOGIN {name}")
        script = f"USE {name} SELECT USER_NAME(), SUSER_SNAME(), IS_SRVROLEMEMBER('sysadmin')"
        assert transcript(connection, script) == f"member,{name},0"


def test_ownership_chains_end_at_the_database(database, login):
    name = database.name
    setup = f"""CREATE USER {name} CREATE TABLE msdb.dbo.{name} (a int) GRANT EXECUTE TO {name}
        GO CREATE PROC p AS SELECT a FROM msdb.dbo.{name}"""
    assert transcript(database.connection, setup) == ""
    with database.connect(**login) as connection:
        assert transcript(connection, "EXEC p") == "Msg 229"


def test_functions_in_a_view_answer_for_the_views_database(database, login):
    name = database.name
    setup = f"CREATE USER member FOR LOGIN {name} GRANT SELECT TO member GO CREATE VIEW v AS SELECT DB_NAME() d, USER_NAME() u FROM sys.schemas WHERE schema_id = 1"
    assert transcript(database.connection, setup) == ""
    with database.server.connect(**login) as connection:
        assert (
            transcript(connection, f"SELECT DB_NAME(), USER_NAME(), * FROM {name}..v") == f"master,guest,{name},member"
        )


def test_a_signed_procedure_has_the_rights_of_its_certificates_login(database, login):
    name = database.name
    setup = f"""CREATE USER {name} GRANT EXECUTE TO {name}
        GO CREATE PROC unsigned AS EXECUTE AS LOGIN = 'sa'
        GO CREATE PROC signed AS EXECUTE AS LOGIN = 'sa' SELECT SUSER_SNAME() REVERT EXEC unsigned
        GO CREATE CERTIFICATE c ENCRYPTION BY PASSWORD = 'Key-Passw0rd' WITH SUBJECT = 'c'
        ADD SIGNATURE TO signed BY CERTIFICATE c WITH PASSWORD = 'Key-Passw0rd'
        DECLARE @public varchar(max) = CONVERT(varchar(max), CERTENCODED(CERT_ID('c')), 1)
        EXEC ('USE master CREATE CERTIFICATE {name} FROM BINARY = ' + @public + '
            CREATE LOGIN {name}_signer FROM CERTIFICATE {name} GRANT IMPERSONATE ON LOGIN::sa TO {name}_signer')"""
    assert transcript(database.connection, setup) == ""
    with database.connect(**login) as connection:
        assert transcript(connection, "EXEC signed GO EXECUTE AS LOGIN = 'sa'") == "sa | Msg 15406 | Msg 15406"


def test_a_changed_password_and_a_disabled_login_take_effect(database, login):
    with database.server.connect(**login) as connection:
        change = f"ALTER LOGIN {database.name} WITH PASSWORD = 'New-Passw0rd'"
        assert transcript(connection, f"{change} GO {change} OLD_PASSWORD = 'Own-Passw0rd'") == "Msg 15151"
    with pytest.raises(pytds.Error, match="Login failed"):
        database.server.connect(**login)
    login["password"] = "New-Passw0rd"
    database.server.connect(**login).close()
    database.execute(f"ALTER LOGIN {database.name} DISABLE")
    with pytest.raises(pymssql.Error, match="disabled"):
        pymssql.connect("127.0.0.1", port=database.server.port, **login)


def test_a_login_can_be_denied_the_list_of_databases_or_the_server(database, login):
    database.execute(f"USE master DENY VIEW ANY DATABASE TO {database.name}")
    with database.server.connect(**login) as connection:
        assert transcript(connection, "SELECT name FROM sys.databases") == "master; tempdb"
    database.execute(f"DENY CONNECT SQL TO {database.name}")
    with pytest.raises(pytds.Error, match="Login failed"):
        database.server.connect(**login)


def test_no_password_is_stored(database, login):
    stored = b"".join(file.read_bytes() for file in database.server.data.glob("server.db*"))
    assert database.name.encode() in stored
    for password in (login["password"], database.server.password):
        assert not any(password.encode(encoding) in stored for encoding in ("utf-8", "utf-16-le"))


def test_only_a_sysadmin_reads_files(database, login, tmp_path):
    name, file = database.name, tmp_path / "rows.txt"
    file.write_text("7\n")
    database.execute(f"CREATE TABLE t (a int) CREATE USER {name} ALTER ROLE db_owner ADD MEMBER {name}")
    reading = (
        f"BULK INSERT t FROM '{file}' GO DECLARE @text char = (SELECT * FROM OPENROWSET(BULK '{file}', SINGLE_CLOB) f)"
    )
    with database.connect(**login) as connection:
        assert transcript(connection, reading) == "Msg 4834 | Msg 4834"
        as_dbo = "EXECUTE AS USER = 'dbo' GO "
        assert transcript(connection, as_dbo + reading + " GO REVERT") == "Msg 4834 | Msg 4834"
        database.execute(f"EXEC sp_addsrvrolemember {name}, sysadmin")
        assert transcript(connection, reading + " SELECT a, @text FROM t") == "7,7"


def test_a_login_cannot_default_to_another_language(database):
    create = "CREATE LOGIN linguist WITH PASSWORD = 'Own-Passw0rd', DEFAULT_LANGUAGE ="
    script = f"{create} British GO {create} [us_english] DROP LOGIN linguist PRINT 'done'"
    assert transcript(database.connection, script) == "Msg 40514 | 'done'"
