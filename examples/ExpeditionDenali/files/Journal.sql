INSERT dbo.Journal (Topic, Entry) VALUES (N'File', N'First batch, season ' + CAST(? AS nvarchar(4)));
GO
INSERT dbo.Journal (Topic, Entry) VALUES (N'File', N'Second batch, season ' + CAST(? AS nvarchar(4)));
GO
