-- Changes a variable's DESCRIPTION, NAME or TYPE. A new type converts the value.
CREATE OR ALTER PROCEDURE catalog.set_environment_variable_property
    @folder_name nvarchar(128),
    @environment_name nvarchar(128),
    @variable_name nvarchar(128),
    @property_name nvarchar(128),
    @property_value nvarchar(4000)
AS
BEGIN
    SET NOCOUNT ON;
    IF @folder_name IS NULL OR @environment_name IS NULL OR @variable_name IS NULL OR @property_name IS NULL
    BEGIN
        EXEC internal.reject 27138;
        RETURN 1;
    END;
    SET @property_name = UPPER(@property_name COLLATE SQL_Latin1_General_CP1_CI_AS);
    IF @property_name NOT IN (N'DESCRIPTION', N'NAME', N'TYPE')
    BEGIN
        EXEC internal.reject 27101, N'property_name', N'Use DESCRIPTION, NAME or TYPE.';
        RETURN 1;
    END;
    IF @property_name = N'DESCRIPTION' AND DATALENGTH(@property_value) > 2048
    BEGIN
        EXEC internal.reject 27101, N'property_value', N'A description has at most 1,024 characters.';
        RETURN 1;
    END;
    IF @property_name = N'NAME' AND (DATALENGTH(@property_value) > 256 OR internal.is_valid_name(@property_value) = 0)
    BEGIN
        EXEC internal.reject 27180, @property_value;
        RETURN 1;
    END;
    DECLARE @new_type nvarchar(128) = (
        SELECT MIN(ssis_data_type) FROM internal.data_type_mapping WHERE ssis_data_type = @property_value
    );
    IF @property_name = N'TYPE' AND @new_type IS NULL
    BEGIN
        EXEC internal.reject 27159, @property_value;
        RETURN 1;
    END;

    DECLARE @variable_id bigint, @data_type nvarchar(128), @sensitive bit, @text nvarchar(max), @value sql_variant;
    EXEC internal.find_variable
        @folder_name, @environment_name, @variable_name, @variable_id OUTPUT, @data_type OUTPUT, @sensitive OUTPUT;

    IF @property_name = N'DESCRIPTION'
        UPDATE internal.environment_variables SET description = @property_value WHERE variable_id = @variable_id;
    ELSE IF @property_name = N'NAME'
    BEGIN
        IF EXISTS (
            SELECT 1
            FROM internal.environment_variables AS this
            JOIN internal.environment_variables AS other ON other.environment_id = this.environment_id
            WHERE this.variable_id = @variable_id AND other.variable_id <> @variable_id AND other.name = @property_value
        )
            EXEC internal.fail 27173, @property_value;
        UPDATE internal.environment_variables SET name = @property_value WHERE variable_id = @variable_id;
    END;
    ELSE IF @new_type <> @data_type
    BEGIN
        EXEC internal.variable_text @variable_id, @text OUTPUT;
        SET @value = internal.value_from_text(@text, @new_type);
        IF @value IS NULL
            EXEC internal.fail 27210, @data_type, @new_type;
        EXEC internal.store_variable @variable_id, @new_type, @sensitive, @value;
    END;
    RETURN 0;
END;
GO
GRANT EXECUTE ON catalog.set_environment_variable_property TO public;
