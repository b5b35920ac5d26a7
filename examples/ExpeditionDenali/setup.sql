-- The database that the example's packages read and write. Running this again resets it.
IF DB_ID(N'ExpeditionDenali') IS NULL
    CREATE DATABASE ExpeditionDenali;
GO
USE ExpeditionDenali;
GO
DROP PROCEDURE IF EXISTS dbo.DescribeCamp;
DROP PROCEDURE IF EXISTS dbo.WriteJournal;
DROP PROCEDURE IF EXISTS dbo.ScaleSalary;
DROP PROCEDURE IF EXISTS dbo.ListCamps;
DROP TABLE IF EXISTS dbo.Ascent;
DROP TABLE IF EXISTS dbo.Supply;
DROP TABLE IF EXISTS dbo.Camp;
DROP TABLE IF EXISTS dbo.Salary;
DROP TABLE IF EXISTS dbo.ScaledSalary;
DROP TABLE IF EXISTS dbo.Journal;

CREATE TABLE dbo.Camp (
    CampId int NOT NULL PRIMARY KEY,
    Name nvarchar(30) NOT NULL UNIQUE,
    Altitude smallint NOT NULL,
    Fee money NOT NULL,
    Distance numeric(5, 1) NOT NULL
);
CREATE TABLE dbo.Supply (
    SupplyId int IDENTITY PRIMARY KEY,
    CampId int NOT NULL REFERENCES dbo.Camp (CampId),
    Item nvarchar(30) NOT NULL,
    Quantity int NOT NULL
);
CREATE TABLE dbo.Salary (
    Role nvarchar(30) NOT NULL,
    Season int NOT NULL,
    Salary1 money NOT NULL,
    Salary2 money NOT NULL,
    Salary3 money NOT NULL,
    PRIMARY KEY (Role, Season)
);
CREATE TABLE dbo.ScaledSalary (
    Id int IDENTITY PRIMARY KEY,
    Salary1 money NOT NULL,
    Salary2 money NOT NULL,
    Salary3 money NOT NULL
);
CREATE TABLE dbo.Ascent (
    Team nvarchar(30) NOT NULL,
    CampId int NOT NULL,
    Arrived date NOT NULL,
    Climbers int NOT NULL,
    Rations int NOT NULL
);
CREATE TABLE dbo.Journal (
    Id int IDENTITY PRIMARY KEY,
    Topic nvarchar(30) NOT NULL,
    Entry nvarchar(1000) NULL,
    Started datetime NULL
);

INSERT dbo.Camp (CampId, Name, Altitude, Fee, Distance) VALUES
    (1, N'Base Camp', 2195, 120.50, 0.0),
    (2, N'Ski Hill', 2377, 45.00, 8.9),
    (3, N'Basin Camp', 4328, 80.25, 19.3),
    (4, N'High Camp', 5243, 95.75, 22.1);
INSERT dbo.Supply (CampId, Item, Quantity) VALUES
    (1, N'Fuel', 40), (1, N'Sleds', 12), (3, N'Rope', 8), (3, N'Fuel', 15), (4, N'Oxygen', 6);
INSERT dbo.Salary (Role, Season, Salary1, Salary2, Salary3) VALUES
    (N'Guide', 2023, 900, 1000, 1100),
    (N'Cook', 2024, 700, 750, 800),
    (N'Guide', 2024, 1000, 1100, 1200),
    (N'Pilot', 2024, 1500.50, 1600, 1700);
GO
-- Returns the number of the camp's supplies.
CREATE PROCEDURE dbo.DescribeCamp @CampId int, @Name nvarchar(30) OUTPUT, @Altitude int OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SELECT @Name = Name, @Altitude = Altitude FROM dbo.Camp WHERE CampId = @CampId;
    RETURN (SELECT COUNT(*) FROM dbo.Supply WHERE CampId = @CampId);
END;
GO
CREATE PROCEDURE dbo.WriteJournal @Topic nvarchar(30), @Entry nvarchar(1000)
AS
BEGIN
    SET NOCOUNT ON;
    INSERT dbo.Journal (Topic, Entry) VALUES (@Topic, @Entry);
END;
GO
CREATE PROCEDURE dbo.ScaleSalary @Salary1 money, @Salary2 money, @Salary3 money
AS
BEGIN
    SET NOCOUNT ON;
    INSERT dbo.ScaledSalary (Salary1, Salary2, Salary3) VALUES (@Salary1 * 10, @Salary2 * 5, @Salary3 * 2);
END;
GO
CREATE PROCEDURE dbo.ListCamps
AS
BEGIN
    SET NOCOUNT ON;
    SELECT CampId, Name FROM dbo.Camp ORDER BY CampId;
END;
GO
