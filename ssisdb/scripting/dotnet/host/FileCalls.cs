// Replacements that give paths and listings as Windows does.
using System.IO;
using System.Linq;
using System.Reflection;
using static Ssisdb.FileSystemInfoCalls;

namespace Ssisdb
{
    [Replaces("System.IO.Path")]
    public static class PathCalls
    {
        static readonly char[] Separators = { '\\', '/', ':' };

        public static char DirectorySeparatorChar() => '\\';
        public static char VolumeSeparatorChar() => ':';
        public static char PathSeparator() => ';';
        public static string GetFileName(string path) { return path?.Substring(path.LastIndexOfAny(Separators) + 1); }
        public static string GetFileNameWithoutExtension(string path) =>
            Path.GetFileNameWithoutExtension(GetFileName(path));
        public static string GetExtension(string path) { return Path.GetExtension(GetFileName(path)); }
        public static bool HasExtension(string path) { return Path.HasExtension(GetFileName(path)); }
        public static string GetDirectoryName(string path) =>
            path == null ? null : (string)Channel.Ask("parent", path);
        public static string GetPathRoot(string path) =>
            path == null ? null : (string)Channel.Ask("root", path);
        public static string GetFullPath(string path) => IsPathRooted(path)
            ? (string)Channel.Ask("full_path", path) : Mappings.WindowsPath(Mappings.LocalPath(path));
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

    // The linker sends each Enumerate method to its Get method.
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
        public static DirectoryInfo GetParent(string path) => FileSystemInfoCalls.Folder(PathCalls.GetDirectoryName(path));
    }

    [Replaces("System.IO.FileSystemInfo")]
    public static class FileSystemInfoCalls
    {
        static readonly FieldInfo Text =
            typeof(FileSystemInfo).GetField("OriginalPath", BindingFlags.Instance | BindingFlags.NonPublic);

        // A mapped folder may have another name here.
        public static string get_Name(FileSystemInfo info) =>
            info is FileInfo ? info.Name : PathCalls.GetFileName(Mappings.WindowsPath(info.FullName));

        // ToString gives the path as the script wrote it, and only the name for an entry of a listing.
        internal static T Shown<T>(T info, string text)
        {
            Text.SetValue(info, text);
            return info;
        }

        internal static DirectoryInfo Folder(string path) => path == null ? null : DirectoryInfoCalls.New(path);
    }

    [Replaces("System.IO.FileInfo")]
    public static class FileInfoCalls
    {
        public static FileInfo New(string path) => Shown(new FileInfo(Mappings.LocalPath(path)), path);
        public static DirectoryInfo get_Directory(FileInfo file) => Folder(Mappings.WindowsPath(file.DirectoryName));
    }

    [Replaces("System.IO.DirectoryInfo")]
    public static class DirectoryInfoCalls
    {
        public static DirectoryInfo New(string path) => Shown(new DirectoryInfo(Mappings.LocalPath(path)), path);
        public static DirectoryInfo CreateSubdirectory(DirectoryInfo folder, string path) =>
            Directory.CreateDirectory(Mappings.LocalPath(folder.FullName + "/" + path));

        public static DirectoryInfo get_Parent(DirectoryInfo folder) =>
            Folder(PathCalls.GetDirectoryName(Mappings.WindowsPath(folder.FullName)));

        static T[] List<T>(DirectoryInfo folder, string pattern, SearchOption option) where T : FileSystemInfo
        {
            bool files = typeof(T) != typeof(DirectoryInfo), folders = typeof(T) != typeof(FileInfo);
            return DirectoryCalls.List(folder.FullName, pattern, option, files, folders)
                .Select(path => Directory.Exists(path) ? (FileSystemInfo)new DirectoryInfo(path) : new FileInfo(path))
                .Select(entry => (T)Shown(entry, entry.Name)).ToArray();
        }

        public static FileInfo[] GetFiles(DirectoryInfo folder) => GetFiles(folder, "*");
        public static FileInfo[] GetFiles(DirectoryInfo folder, string pattern) =>
            GetFiles(folder, pattern, 0);
        public static FileInfo[] GetFiles(DirectoryInfo folder, string pattern, SearchOption option) =>
            List<FileInfo>(folder, pattern, option);
        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder) => GetDirectories(folder, "*");
        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder, string pattern) =>
            GetDirectories(folder, pattern, 0);
        public static DirectoryInfo[] GetDirectories(DirectoryInfo folder, string pattern, SearchOption option) =>
            List<DirectoryInfo>(folder, pattern, option);
        public static FileSystemInfo[] GetFileSystemInfos(DirectoryInfo folder) => GetFileSystemInfos(folder, "*");
        public static FileSystemInfo[] GetFileSystemInfos(DirectoryInfo folder, string pattern) =>
            GetFileSystemInfos(folder, pattern, 0);
        public static FileSystemInfo[] GetFileSystemInfos(DirectoryInfo folder, string pattern, SearchOption option) =>
            List<FileSystemInfo>(folder, pattern, option);
    }
}
