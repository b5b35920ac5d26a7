// Types of Windows that scripts name and Mono lacks, or must not run.
using System;
using System.Data;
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
