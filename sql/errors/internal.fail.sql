-- Raises a catalog error and ends the batch, as a check of the catalog's state does.
-- Procedures make these checks before they write, so the caller's transaction needs no rolling back.
CREATE OR ALTER PROCEDURE internal.fail
    @number int,
    @first nvarchar(2000) = NULL,
    @second nvarchar(2000) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    -- THROW takes no number under 50000, but passes one on.
    BEGIN TRY
        EXEC internal.reject @number, @first, @second;
    END TRY
    BEGIN CATCH
        THROW;
    END CATCH;
END;
