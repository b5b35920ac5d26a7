-- Describes an environment.
CREATE OR ALTER PROCEDURE catalog.set_environment_property
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @property_name nvarchar(128),
    @property_value nvarchar(1024)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @property_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    IF @property_name COLLATE SQL_Latin1_General_CP1_CI_AS <> N'DESCRIPTION'
    BEGIN
        EXEC internal.reject 27101, N'property_name', N'Use DESCRIPTION.';
        RETURN 1;
    END;

    DECLARE @environment_id bigint;
    EXEC internal.find_environment @folder_name, @environment_name, 2, @environment_id OUTPUT;
    UPDATE internal.environments SET description = @property_value WHERE environment_id = @environment_id;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_environment_property TO public;
