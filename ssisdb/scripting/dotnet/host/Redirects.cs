// What the linker sends a script's calls to, so that it sees the package's Windows world.
using System;
using System.IO;
using System.Net;
using System.Net.Mail;
using System.Runtime.CompilerServices;
using System.Text;

namespace Ssisdb
{
    // Each method takes the calls of the method with its name and parameters; an instance comes first.
    // New takes a constructor's calls, and a method with a static field's name its reads.
    sealed class ReplacesAttribute : Attribute
    {
        public ReplacesAttribute(string type) { }
    }

    // The linker passes arguments and results through these.
    public static class Mappings
    {
        static readonly ConditionalWeakTable<object, object> mapped = new ConditionalWeakTable<object, object>();
        internal static string FirstFolder; // Python's too

        public static string LocalPath(string path)
        {
            if (string.IsNullOrWhiteSpace(path) || path.Contains("://"))
                return path;
            if (!PathCalls.IsPathRooted(path) && Environment.CurrentDirectory != FirstFolder)
                path = Environment.CurrentDirectory + "/" + path;
            return (string)Channel.Ask("local_path", path);
        }

        public static string WindowsPath(string path) =>
            path == null ? null : (string)Channel.Ask("windows_path", path);
        public static string Program(string path) =>
            path != null && path.Contains("\\") ? LocalPath(path) : path;
        public static string TimeZone(string id) => id == null ? null : (string)Channel.Ask("time_zone", id);
        public static string Database(string text) =>
            string.IsNullOrEmpty(text) ? text : (string)Channel.Ask("database", text);

        public static string DatabaseOf(string text, object connection) =>
            connection is System.Data.SqlClient.SqlConnection ? Database(text) : text;

        public static SmtpClient MailServer(SmtpClient client)
        {
            object done;
            if (client.DeliveryMethod != SmtpDeliveryMethod.Network || (mapped.TryGetValue(client, out done)
                && done.Equals(client.Host)))
                return client;
            var server = (object[])Channel.Ask("mail_server", client.Host, client.Port, client.EnableSsl);
            client.Host = (string)server[0];
            client.Port = (int)server[1];
            client.EnableSsl = (bool)server[2];
            if ((string)server[3] != "")
                client.Credentials = new NetworkCredential((string)server[3], (string)server[4]);
            mapped.Remove(client);
            mapped.Add(client, client.Host);
            return client;
        }
    }

    [Replaces("System.Text.Encoding")]
    public static class EncodingCalls
    {
        public static Encoding get_Default() =>
            Encoding.GetEncoding(System.Globalization.CultureInfo.CurrentCulture.TextInfo.ANSICodePage);
    }
}
