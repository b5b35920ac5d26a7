// What the linker sends a script's calls to, so that it sees the package's Windows world.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Mail;
using System.Runtime.CompilerServices;
using System.Text;

namespace Ssisdb
{
    // Each method takes the calls of the method with its name and parameters; an instance comes first.
    sealed class ReplacesAttribute : Attribute
    {
        public ReplacesAttribute(string type) { }
    }

    // The linker passes arguments and results through these.
    public static class Mappings
    {
        static readonly ConditionalWeakTable<object, object> mapped = new ConditionalWeakTable<object, object>();

        public static string LocalPath(string path)
        {
            return string.IsNullOrWhiteSpace(path) || path.Contains("://") ? path
                : (string)Channel.Ask("local_path", path);
        }

        public static string WindowsPath(string path) =>
            path == null ? null : (string)Channel.Ask("windows_path", path);
        public static string Program(string path) =>
            path != null && path.Contains("\\") ? LocalPath(path) : path;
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

    [Replaces("System.IO.Path")]
    public static class PathCalls
    {
        static readonly char[] Separators = { '\\', '/', ':' };

        public static string GetFileName(string path) { return path?.Substring(path.LastIndexOfAny(Separators) + 1); }
        public static string GetFileNameWithoutExtension(string path) =>
            Path.GetFileNameWithoutExtension(GetFileName(path));
        public static string GetExtension(string path) { return Path.GetExtension(GetFileName(path)); }
        public static bool HasExtension(string path) { return Path.HasExtension(GetFileName(path)); }
        public static string GetDirectoryName(string path) =>
            path == null ? null : (string)Channel.Ask("parent", path);
        public static string GetPathRoot(string path) =>
            path == null ? null : (string)Channel.Ask("root", path);
        public static string GetFullPath(string path) { return (string)Channel.Ask("full_path", path); }
        public static bool IsPathRooted(string path) =>
            !string.IsNullOrEmpty(path) && ("\\/".Contains(path[0]) || path.IndexOf(':') == 1);
        public static char[] GetInvalidFileNameChars() { return GetInvalidPathChars().Concat(":*?\\/").ToArray(); }
        public static char[] GetInvalidPathChars() =>
            "\"<>|".ToCharArray().Concat(Enumerable.Range(0, 32).Select(code => (char)code)).ToArray();
        public static string Combine(string a, string b, string c) { return Combine(Combine(a, b), c); }
        public static string Combine(string a, string b, string c, string d) { return Combine(Combine(a, b, c), d); }
        public static string Combine(string[] paths) { return paths.Aggregate("", Combine); }

        public static string Combine(string a, string b)
        {
            if (a == "" || IsPathRooted(b))
                return b;
            return b.Length == 0 || Separators.Contains(a[a.Length - 1]) ? a + b : a + (a[0] == '/' ? '/' : '\\') + b;
        }

        public static string ChangeExtension(string path, string extension)
        {
            var name = GetFileName(path);
            return path?.Remove(path.Length - name.Length) + Path.ChangeExtension(name, extension);
        }
    }

    [Replaces("System.IO.Directory")]
    public static class DirectoryCalls
    {
        internal static string[] List(string path, string pattern, SearchOption option, bool files, bool folders)
        {
            if (!Directory.Exists(Mappings.LocalPath(path)))
                throw new DirectoryNotFoundException("Could not find a part of the path '" + path + "'.");
            return Channel.AskList<string>("list", path, pattern, option == SearchOption.AllDirectories, files,
                folders);
        }

        public static string[] GetFiles(string path) { return GetFiles(path, "*"); }
        public static string[] GetFiles(string path, string pattern) { return GetFiles(path, pattern, 0); }
        public static string[] GetFiles(string path, string pattern, SearchOption option) =>
            List(path, pattern, option, true, false);
        public static string[] GetDirectories(string path) { return GetDirectories(path, "*"); }
        public static string[] GetDirectories(string path, string pattern) { return GetDirectories(path, pattern, 0); }
        public static string[] GetDirectories(string path, string pattern, SearchOption option) =>
            List(path, pattern, option, false, true);
        public static string[] GetFileSystemEntries(string path) { return GetFileSystemEntries(path, "*"); }
        public static string[] GetFileSystemEntries(string path, string pattern) =>
            GetFileSystemEntries(path, pattern, 0);
        public static string[] GetFileSystemEntries(string path, string pattern, SearchOption option) =>
            List(path, pattern, option, true, true);
        public static IEnumerable<string> EnumerateFiles(string path) { return GetFiles(path); }
        public static IEnumerable<string> EnumerateFiles(string path, string pattern) =>
            GetFiles(path, pattern);
        public static IEnumerable<string> EnumerateFiles(string path, string pattern, SearchOption option) =>
            GetFiles(path, pattern, option);
        public static IEnumerable<string> EnumerateDirectories(string path) { return GetDirectories(path); }
        public static IEnumerable<string> EnumerateDirectories(string path, string pattern) =>
            GetDirectories(path, pattern);
        public static IEnumerable<string> EnumerateDirectories(string path, string pattern, SearchOption option) =>
            GetDirectories(path, pattern, option);
        public static IEnumerable<string> EnumerateFileSystemEntries(string path) { return GetFileSystemEntries(path); }
        public static IEnumerable<string> EnumerateFileSystemEntries(string path, string pattern) =>
            GetFileSystemEntries(path, pattern);
        public static IEnumerable<string> EnumerateFileSystemEntries(string path, string pattern, SearchOption option) =>
            GetFileSystemEntries(path, pattern, option);
    }

    [Replaces("System.IO.DirectoryInfo")]
    public static class DirectoryInfoCalls
    {
        public static FileInfo[] GetFiles(DirectoryInfo folder) { return GetFiles(folder, "*"); }
        public static FileInfo[] GetFiles(DirectoryInfo folder, string pattern) { return GetFiles(folder, pattern, 0); }
        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder) { return GetDirectories(folder, "*"); }
        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder, string pattern) =>
            GetDirectories(folder, pattern, 0);
        public static IEnumerable<FileInfo> EnumerateFiles(DirectoryInfo folder) { return GetFiles(folder); }
        public static IEnumerable<FileInfo> EnumerateFiles(DirectoryInfo folder, string pattern) =>
            GetFiles(folder, pattern);
        public static IEnumerable<FileInfo> EnumerateFiles(DirectoryInfo folder, string pattern, SearchOption option) =>
            GetFiles(folder, pattern, option);
        public static DirectoryInfo CreateSubdirectory(DirectoryInfo folder, string path) =>
            Directory.CreateDirectory(Mappings.LocalPath(folder.FullName + "/" + path));

        public static FileInfo[] GetFiles(DirectoryInfo folder, string pattern, SearchOption option)
        {
            return DirectoryCalls.GetFiles(folder.FullName, pattern, option).Select(path => new FileInfo(path))
                .ToArray();
        }

        public static FileSystemInfo[] GetFileSystemInfos(DirectoryInfo folder, string pattern)
        {
            return DirectoryCalls.GetFileSystemEntries(folder.FullName, pattern)
                .Select(path => Directory.Exists(path) ? (FileSystemInfo)new DirectoryInfo(path)
                    : new FileInfo(path)).ToArray();
        }

        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder, string pattern, SearchOption option)
        {
            return DirectoryCalls.GetDirectories(folder.FullName, pattern, option)
                .Select(path => new DirectoryInfo(path)).ToArray();
        }
    }

    [Replaces("System.Text.Encoding")]
    public static class EncodingCalls
    {
        public static Encoding get_Default() =>
            Encoding.GetEncoding(System.Globalization.CultureInfo.CurrentCulture.TextInfo.ANSICodePage);
    }
}
