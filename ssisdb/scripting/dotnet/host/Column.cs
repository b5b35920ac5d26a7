// One column of a batch, in one of two layouts: 64-bit numbers, or bytes with offsets. batches.py is the other half.
using System;
using System.IO;
using System.Text;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using static Microsoft.SqlServer.Dts.Runtime.Wrapper.DataType;

namespace Ssisdb
{
    sealed class Column
    {
        public readonly string Name;
        public readonly DataType Kind;
        public readonly int Length, Scale, CodePage;
        public readonly bool IsNumber, Writable;
        public byte[] Valid;
        public long[] Numbers; // the values, or else where each starts in `data`
        byte[] data;
        object[] written; // a string, bytes, or the stream of a blob that is being added to
        bool changed;

        public Column(object[] facts)
        {
            Name = (string)facts[0];
            Kind = (DataType)(int)facts[1];
            Length = (int)facts[2];
            Scale = (int)facts[3];
            CodePage = (int)facts[4];
            IsNumber = (bool)facts[5];
            Writable = (bool)facts[6];
        }

        // Without parts, every row is NULL.
        public void Load(int rows, object[] parts)
        {
            Valid = parts == null ? new byte[rows] : (byte[])parts[0];
            Numbers = new long[rows + 1];
            if (parts != null)
                Buffer.BlockCopy((byte[])parts[1], 0, Numbers, 0, ((byte[])parts[1]).Length);
            data = parts == null ? null : (byte[])parts[2];
            written = null;
            changed = false;
        }

        public void Grow(int rows)
        {
            Array.Resize(ref Valid, rows);
            Array.Resize(ref Numbers, rows + 1);
            if (written != null)
                Array.Resize(ref written, rows);
        }

        public void SetNumber(int row, long value)
        {
            Mark(row, 1);
            Numbers[row] = value;
        }

        public void SetObject(int row, object value)
        {
            Mark(row, value == null ? (byte)0 : (byte)1);
            if (!IsNumber)
                (written ?? (written = new object[Valid.Length]))[row] = value;
        }

        void Mark(int row, byte valid)
        {
            if (!Writable)
                throw new InvalidOperationException("The column " + Name + " is read-only.");
            Valid[row] = valid;
            changed = true;
        }

        public string Text(int row)
        {
            if (Valid[row] == 0)
                return null;
            if (written != null && written[row] != null)
                return written[row] as string ?? BlobEncoding.GetString(Blob(row));
            return Encoding.UTF8.GetString(data, (int)Numbers[row], (int)(Numbers[row + 1] - Numbers[row]));
        }

        public byte[] Blob(int row)
        {
            if (Valid[row] == 0)
                return null;
            var value = written?[row];
            if (value is MemoryStream)
                return ((MemoryStream)value).ToArray();
            if (BlobEncoding != null)
                return BlobEncoding.GetBytes(Text(row));
            if (value != null)
                return (byte[])value;
            var copy = new byte[Numbers[row + 1] - Numbers[row]];
            Buffer.BlockCopy(data, (int)Numbers[row], copy, 0, copy.Length);
            return copy;
        }

        public void Append(int row, byte[] bytes, int count)
        {
            var stream = written?[row] as MemoryStream;
            if (stream == null)
            {
                var start = Blob(row) ?? new byte[0];
                stream = new MemoryStream();
                stream.Write(start, 0, start.Length);
                SetObject(row, stream);
            }
            stream.Write(bytes, 0, count);
        }

        // What a script sees of a text blob is its bytes as SSIS stores them.
        Encoding BlobEncoding
        {
            get { return Kind == DT_NTEXT ? Encoding.Unicode : Kind == DT_TEXT ? Encoding.GetEncoding(CodePage)
                : null; }
        }

        // Returns null if the script wrote nothing.
        public object[] Changes(int rows)
        {
            if (!changed)
                return null;
            var valid = new byte[rows];
            Buffer.BlockCopy(Valid, 0, valid, 0, rows);
            if (IsNumber)
                return new object[] { valid, AsBytes(Numbers, rows), new byte[0] };
            var offsets = new long[rows + 1];
            var bytes = new byte[rows * 16];
            var used = 0;
            for (var row = 0; row < rows; row++)
            {
                if (valid[row] != 0)
                    used += Encode(row, ref bytes, used);
                offsets[row + 1] = used;
            }
            Array.Resize(ref bytes, used);
            return new object[] { valid, AsBytes(offsets, rows + 1), bytes };
        }

        int Encode(int row, ref byte[] target, int at)
        {
            var value = written[row];
            var text = value as string ?? (value != null && BlobEncoding != null ? Text(row) : null);
            var bytes = text == null && value != null ? Blob(row) : data;
            var start = value == null ? (int)Numbers[row] : 0;
            var count = text != null ? 3 * text.Length : value != null ? bytes.Length : (int)Numbers[row + 1] - start;
            if (target.Length - at < count)
                Array.Resize(ref target, Math.Max(2 * target.Length, at + count));
            if (text != null)
                return Encoding.UTF8.GetBytes(text, 0, text.Length, target, at);
            Buffer.BlockCopy(bytes, start, target, at, count);
            return count;
        }

        static byte[] AsBytes(long[] numbers, int count)
        {
            var bytes = new byte[8 * count];
            Buffer.BlockCopy(numbers, 0, bytes, 0, bytes.Length);
            return bytes;
        }
    }
}
