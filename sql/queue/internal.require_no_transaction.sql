-- An agent cannot see uncommitted work, so waiting for one inside a transaction would never end.
CREATE OR ALTER PROCEDURE internal.require_no_transaction
    @what nvarchar(200)
AS
BEGIN
    SET NOCOUNT ON;
    IF @@TRANCOUNT > 0 OR @@OPTIONS & 2 = 2
        EXEC internal.refuse N'{1} waits for the agent, which cannot see the work of an open transaction. {2}', @what,
            N'Commit first, or turn on autocommit: Python drivers and IMPLICIT_TRANSACTIONS open a transaction by default, and so do triggers and INSERT...EXEC.';
END;
