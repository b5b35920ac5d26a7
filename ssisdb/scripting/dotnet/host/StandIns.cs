// Types of Windows and of Visual Studio that scripts name and Mono lacks, or must not run.
using System;
using System.Data;
using System.IO;
using System.Text;
using Ssisdb;

namespace System.Windows.Forms
{
    public enum DialogResult { None, OK, Cancel, Abort, Retry, Ignore, Yes, No }
    public enum MessageBoxButtons { OK, OKCancel, AbortRetryIgnore, YesNoCancel, YesNo, RetryCancel }
    public enum MessageBoxDefaultButton { Button1 = 0, Button2 = 256, Button3 = 512 }
    public enum MessageBoxIcon { None = 0, Error = 16, Hand = 16, Stop = 16, Question = 32, Exclamation = 48,
        Warning = 48, Asterisk = 64, Information = 64 }

    public interface IWin32Window
    {
        IntPtr Handle { get; }
    }

    public static class MessageBox
    {
        public static DialogResult Show(string text) { return Show(text, ""); }
        public static DialogResult Show(string text, string title) { return Show(text, title, 0); }
        public static DialogResult Show(string text, string title, MessageBoxButtons buttons) =>
            Show(text, title, buttons, 0);
        public static DialogResult Show(string text, string title, MessageBoxButtons buttons, MessageBoxIcon icon) =>
            Show(text, title, buttons, icon, 0);

        public static DialogResult Show(
            string text, string title, MessageBoxButtons buttons, MessageBoxIcon icon, MessageBoxDefaultButton chosen)
        {
            return (DialogResult)Channel.Ask("message_box", text, title, (int)buttons | (int)chosen);
        }
    }
}

namespace System.AddIn
{
    public class AddInAttribute : Attribute
    {
        public AddInAttribute(string name) { }
        public string Version { get; set; }
        public string Publisher { get; set; }
        public string Description { get; set; }
    }
}

namespace Ssisdb
{
    // Scripts use this only to turn a recordset into a DataTable.
    public class OleDbDataAdapter : System.ComponentModel.Component
    {
        public int Fill(DataTable table, object recordset)
        {
            var source = (recordset as DataSet)?.Tables[0];
            if (source == null)
                throw new ArgumentException("Object is not an ADODB.RecordSet or an ADODB.Record.", "adodb");
            using (var reader = source.CreateDataReader())
                table.Load(reader);
            return source.Rows.Count;
        }

        public int Fill(DataSet tables, object recordset, string name)
        {
            return Fill(tables.Tables[name] ?? tables.Tables.Add(name), recordset);
        }
    }
}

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
    public class FileSystemProxy
    {
        public bool FileExists(string file) { return File.Exists(Mappings.LocalPath(file)); }
        public bool DirectoryExists(string folder) { return Directory.Exists(Mappings.LocalPath(folder)); }
        public void CreateDirectory(string folder) { Directory.CreateDirectory(Mappings.LocalPath(folder)); }
        public FileInfo GetFileInfo(string file) { return new FileInfo(Mappings.LocalPath(file)); }
        public string ReadAllText(string file) { return File.ReadAllText(Mappings.LocalPath(file)); }
        public void WriteAllText(string file, string text, bool append) { WriteAllText(file, text, append,
            Encoding.UTF8); }

        public void WriteAllText(string file, string text, bool append, Encoding encoding)
        {
            using (var writer = new StreamWriter(Mappings.LocalPath(file), append, encoding))
                writer.Write(text);
        }

        public void DeleteFile(string file)
        {
            if (!FileExists(file))
                throw new FileNotFoundException("Could not find file '" + file + "'.", file);
            File.Delete(Mappings.LocalPath(file));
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
}
