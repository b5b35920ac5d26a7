-- Raises an error that the original catalog has no number for, and ends the batch.
CREATE OR ALTER PROCEDURE internal.refuse
    @wording nvarchar(2000),
    @first nvarchar(2000) = NULL,
    @second nvarchar(2000) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @text nvarchar(2000) = REPLACE(REPLACE(@wording, N'{2}', ISNULL(@second, N'')), N'{1}', ISNULL(@first, N''));
    BEGIN TRY
        RAISERROR (N'%s', 16, 1, @text);
    END TRY
    BEGIN CATCH
        THROW;
    END CATCH;
END;
