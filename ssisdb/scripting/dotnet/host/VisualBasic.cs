// What Visual Basic scripts name, and .NET Core's library for the language lacks.
using System;
using System.Collections.ObjectModel;
using System.Globalization;
using System.IO;
using System.Reflection;
using System.Text;

namespace Microsoft.Vsa
{
    public interface IVsaSite
    {
        object GetGlobalInstance(string name);
    }

    public class VsaModule : Attribute
    {
        public VsaModule(bool isModule) { }
    }
}

namespace Microsoft.VisualBasic.CompilerServices
{
    public interface IVbHost
    {
        System.Windows.Forms.IWin32Window GetParentWindow();
        string GetWindowTitle();
    }

    public class HostServices
    {
        public static IVbHost VBHost { get; set; }
    }
}

// Every Visual Basic project holds generated code for `My`, which needs the following.
namespace Microsoft.VisualBasic.ApplicationServices
{
    public class ApplicationBase { }
    public class User { }
}

namespace Microsoft.VisualBasic.MyServices.Internal
{
    public class ContextValue<T>
    {
        public T Value { get; set; }
    }
}

namespace Microsoft.VisualBasic.Devices
{
    public class ServerComputer
    {
        public string Name { get { return Environment.MachineName; } }
        public MyServices.FileSystemProxy FileSystem { get; } = new MyServices.FileSystemProxy();
    }

    public class Computer : ServerComputer { }
}

namespace Microsoft.VisualBasic.MyServices
{
    // My.Computer.FileSystem passes its calls on to the library's FileIO.FileSystem, whose paths are mapped.
    public class FileSystemProxy
    {
        public bool FileExists(string file) => (bool)Call("FileExists", file);
        public bool DirectoryExists(string directory) => (bool)Call("DirectoryExists", directory);
        public void CreateDirectory(string directory) => Call("CreateDirectory", directory);
        public void DeleteFile(string file) => Call("DeleteFile", file);
        public FileInfo GetFileInfo(string file) => (FileInfo)Call("GetFileInfo", file);
        public DirectoryInfo GetDirectoryInfo(string directory) => (DirectoryInfo)Call("GetDirectoryInfo", directory);
        public string GetName(string path) => (string)Call("GetName", path);
        public string GetParentPath(string path) => (string)Call("GetParentPath", path);
        public string CombinePath(string directory, string path) => (string)Call("CombinePath", directory, path);
        public ReadOnlyCollection<string> GetFiles(string directory) =>
            (ReadOnlyCollection<string>)Call("GetFiles", directory);
        public ReadOnlyCollection<string> GetDirectories(string directory) =>
            (ReadOnlyCollection<string>)Call("GetDirectories", directory);
        public void CopyFile(string source, string target) => Call("CopyFile", source, target);
        public void CopyFile(string source, string target, bool overwrite) =>
            Call("CopyFile", source, target, overwrite);
        public void MoveFile(string source, string target) => Call("MoveFile", source, target);
        public void MoveFile(string source, string target, bool overwrite) =>
            Call("MoveFile", source, target, overwrite);
        public void RenameFile(string file, string name) => Call("RenameFile", file, name);
        public string ReadAllText(string file) => (string)Call("ReadAllText", file);
        public string ReadAllText(string file, Encoding encoding) => (string)Call("ReadAllText", file, encoding);
        public byte[] ReadAllBytes(string file) => (byte[])Call("ReadAllBytes", file);
        public void WriteAllText(string file, string text, bool append) => Call("WriteAllText", file, text, append);
        public void WriteAllText(string file, string text, bool append, Encoding encoding) =>
            Call("WriteAllText", file, text, append, encoding);
        public StreamReader OpenTextFileReader(string file) => (StreamReader)Call("OpenTextFileReader", file);
        public StreamWriter OpenTextFileWriter(string file, bool append) =>
            (StreamWriter)Call("OpenTextFileWriter", file, append);

        static object Call(string name, params object[] arguments)
        {
            var library = Type.GetType("Microsoft.VisualBasic.FileIO.FileSystem, Microsoft.VisualBasic", true);
            try
            {
                return library.InvokeMember(name, BindingFlags.InvokeMethod, null, null, arguments);
            }
            catch (TargetInvocationException error)
            {
                throw error.InnerException;
            }
        }
    }
}

namespace Ssisdb
{
    [Replaces("Microsoft.VisualBasic.Interaction")]
    public static class InteractionCalls
    {
        public static int MsgBox(object text, int style, object title)
        {
            return (int)Channel.Ask("message_box", Convert.ToString(text), Convert.ToString(title), style);
        }
    }

    [Replaces("Microsoft.VisualBasic.Strings")]
    public static class StringsCalls
    {
        // The library's own works only on Windows.
        public static string StrConv(string text, int conversion, int locale)
        {
            if (conversion < 1 || conversion > 3)
                throw new NotSupportedException("StrConv converts only to upper, lower and proper case.");
            var cases = (locale == 0 ? CultureInfo.CurrentCulture : CultureInfo.GetCultureInfo(locale)).TextInfo;
            text = conversion == 1 ? cases.ToUpper(text ?? "") : cases.ToLower(text ?? "");
            return conversion == 3 ? cases.ToTitleCase(text) : text;
        }
    }
}
