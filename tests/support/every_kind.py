"""Stores one of everything that the local server keeps, and checks that it is all there."""

from tests.support.transcripts import transcript

EVERY_KIND = """
    CREATE DATABASE kept COLLATE Latin1_General_CS_AS CREATE LOGIN ann WITH PASSWORD = 'Own-Passw0rd'
    EXEC sp_addmessage 60001, 16, 'kept' CREATE TABLE tempdb.dbo.lost (n int)
    GO USE kept CREATE USER ann CREATE TYPE code FROM char(3) CREATE TYPE list AS TABLE (n int PRIMARY KEY)
    CREATE SEQUENCE s START WITH 1 CREATE MASTER KEY ENCRYPTION BY PASSWORD = 'Key-Passw0rd'
    CREATE CERTIFICATE c WITH SUBJECT = 'c' CREATE SYMMETRIC KEY k WITH ALGORITHM = AES_256 ENCRYPTION BY CERTIFICATE c
    GO CREATE TABLE t (id int IDENTITY PRIMARY KEY, parent int REFERENCES t, code code UNIQUE CHECK (code <> ''),
        number bigint DEFAULT NEXT VALUE FOR s, twice AS id * 2, sealed varbinary(99), version rowversion)
    CREATE SYNONYM other FOR t GRANT EXECUTE TO ann EXEC sp_addextendedproperty 'note', 1.5
    GO CREATE VIEW v AS SELECT id, code, number, twice FROM other
    GO CREATE TRIGGER g ON t AFTER INSERT AS PRINT 'fired'
    GO CREATE PROCEDURE p @l list READONLY AS SELECT * FROM v
    GO OPEN SYMMETRIC KEY k DECRYPTION BY CERTIFICATE c
    INSERT t (code, sealed) VALUES ('a', ENCRYPTBYKEY(KEY_GUID('k'), 'secret')), ('b', NULL) DELETE t WHERE id = 2
    BEGIN TRAN DROP VIEW v DELETE t
"""


def check_every_kind(server):
    with server.connect("kept") as connection:
        script = """
            INSERT t (code) VALUES ('A') INSERT t (code) VALUES ('a') INSERT t (code, parent) VALUES ('c', 9)
            OPEN SYMMETRIC KEY k DECRYPTION BY CERTIFICATE c
            SELECT CAST(DECRYPTBYKEY(MAX(sealed)) AS varchar), COUNT(DISTINCT version) FROM t
            SELECT value, OBJECT_ID('tempdb.dbo.lost') FROM sys.extended_properties RAISERROR(60001, -1, 1)"""
        assert transcript(connection, script) == "'fired' | Msg 2627 | Msg 547 | secret,2 | 1.5,NULL | Msg 60001"
    with server.connect("kept", "ann", "Own-Passw0rd") as connection:
        assert transcript(connection, "EXEC p SELECT * FROM t") == "1,a  ,1,2; 3,A  ,3,6 | Msg 229"
