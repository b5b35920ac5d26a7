// Loads each .sql file of a folder into a DacFx model, and prints what the model finds wrong, one problem a line.
using System;
using System.IO;
using Microsoft.SqlServer.Dac.Model;

static class Validate
{
    static int Main(string[] arguments)
    {
        var platform = (SqlServerVersion)Enum.Parse(typeof(SqlServerVersion), arguments[0]);
        var options = new TSqlModelOptions { Collation = arguments[1] };
        using (var model = new TSqlModel(platform, options))
        {
            foreach (var file in Directory.GetFiles(arguments[2], "*.sql"))
                model.AddOrUpdateObjects(File.ReadAllText(file), Path.GetFileName(file), new TSqlObjectOptions());
            foreach (var message in model.Validate())
                Console.WriteLine("SQL{0}: {1}", message.Number, message.Message);
        }
        return 0;
    }
}
