// The rows of one input or asynchronous output, as a script moves through them.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Ssisdb;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using static Microsoft.SqlServer.Dts.Runtime.Wrapper.DataType;

namespace Microsoft.SqlServer.Dts.Pipeline
{
    public class ColumnIsNullException : Exception
    {
        internal ColumnIsNullException(Column column) : base("The column " + column.Name + " has a null value.") { }
    }

    public class DoesNotFitBufferException : Exception
    {
        internal DoesNotFitBufferException(Column column)
            : base("The value is too large to fit in the column " + column.Name + " (" + column.Length + ").") { }
    }

    public class PipelineBuffer
    {
        const long Epoch = 621355968000000000; // Dates cross as ticks since 1970.
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        readonly int id;
        readonly Column[] columns;
        readonly Dictionary<int, byte[]> directed = new Dictionary<int, byte[]>();
        int row, rows, capacity, maxRows;
        long bytes, maxBytes;

        internal PipelineBuffer(int id, object[] facts)
        {
            this.id = id;
            columns = facts.Select(each => new Column((object[])each)).ToArray();
        }

        public int ColumnCount { get { return columns.Length; } }
        public int RowCount { get { return rows; } }
        public bool EndOfRowset { get; private set; }

        // An input ends with a buffer of no rows. The columns that its outputs add come after `parts`.
        internal void Load(int count, object[] parts)
        {
            for (var at = 0; at < columns.Length; at++)
                columns[at].Load(count, at < parts.Length ? (object[])parts[at] : null);
            directed.Clear();
            capacity = rows = count;
            row = -1;
            bytes = 0;
            EndOfRowset = count == 0 && maxRows == 0;
        }

        internal PipelineBuffer Prime(int rowLimit, int byteLimit)
        {
            maxRows = rowLimit;
            maxBytes = byteLimit;
            Load(0, new object[0]);
            return this;
        }

        internal object[] Changes()
        {
            var routes = directed.Select(route => (object)new object[] { route.Key, route.Value }).ToArray();
            return new object[] { columns.Select(column => (object)column.Changes(rows)).ToArray(), routes };
        }

        public bool NextRow() { return ++row < rows; }

        public void AddRow()
        {
            if (EndOfRowset)
                throw new InvalidOperationException("A row cannot be added after SetEndOfRowset.");
            if (rows >= maxRows || bytes >= maxBytes)
                Flush();
            if (rows == capacity)
            {
                capacity = Math.Min(maxRows, Math.Max(1024, 4 * capacity));
                foreach (var column in columns)
                    column.Grow(capacity);
            }
            row = rows++;
        }

        public void SetEndOfRowset()
        {
            if (rows > 0)
                Flush();
            EndOfRowset = true;
        }

        void Flush()
        {
            Channel.Ask("rows", id, rows, Changes()[0]);
            Load(0, new object[0]);
        }

        public void DirectRow(int output)
        {
            byte[] mask;
            if (!directed.TryGetValue(output, out mask))
                directed[output] = mask = new byte[rows];
            mask[row] = 1;
        }

        Column At(int index)
        {
            if (row < 0 || row >= rows)
                throw new InvalidOperationException("The buffer has no current row. Call AddRow or NextRow first.");
            return columns[index];
        }

        Column NotNull(int index)
        {
            var column = At(index);
            if (column.Valid[row] == 0)
                throw new ColumnIsNullException(column);
            return column;
        }

        public bool IsNull(int index) { return At(index).Valid[row] == 0; }
        public void SetNull(int index) { At(index).SetObject(row, null); }

        public long GetInt64(int index) { return NotNull(index).Numbers[row]; }
        public bool GetBoolean(int index) { return GetInt64(index) != 0; }
        public byte GetByte(int index) { return (byte)GetInt64(index); }
        public sbyte GetSByte(int index) { return (sbyte)GetInt64(index); }
        public short GetInt16(int index) { return (short)GetInt64(index); }
        public ushort GetUInt16(int index) { return (ushort)GetInt64(index); }
        public int GetInt32(int index) { return (int)GetInt64(index); }
        public uint GetUInt32(int index) { return (uint)GetInt64(index); }
        public ulong GetUInt64(int index) { return (ulong)GetInt64(index); }
        public double GetDouble(int index) { return BitConverter.Int64BitsToDouble(GetInt64(index)); }
        public float GetSingle(int index) { return (float)GetDouble(index); }
        public DateTime GetDateTime(int index) { return new DateTime(GetInt64(index) + Epoch); }
        public DateTime GetDate(int index) { return GetDateTime(index); }
        public TimeSpan GetTime(int index) { return new TimeSpan(GetInt64(index)); }
        public decimal GetDecimal(int index) { return decimal.Parse(NotNull(index).Text(row), Invariant); }
        public Guid GetGuid(int index) { return new Guid(NotNull(index).Text(row)); }
        public string GetString(int index) { return At(index).Text(row); }
        public byte[] GetBytes(int index) { return At(index).Blob(row); }

        public DateTimeOffset GetDateTimeOffset(int index)
        {
            var parts = NotNull(index).Text(row).Split(' ').Select(part => long.Parse(part, Invariant)).ToArray();
            return new DateTimeOffset(parts[0] + Epoch, TimeSpan.Zero).ToOffset(TimeSpan.FromMinutes(parts[1]));
        }

        public uint GetBlobLength(int index) { return (uint)(GetBytes(index)?.Length ?? 0); }
        public void AddBlobData(int index, byte[] data) { AddBlobData(index, data, data.Length); }
        public void ResetBlobData(int index) { At(index).SetObject(row, new System.IO.MemoryStream()); }

        public void AddBlobData(int index, byte[] data, int count)
        {
            At(index).Append(row, data, count);
            bytes += count;
        }

        public byte[] GetBlobData(int index, int offset, int count)
        {
            var part = new byte[count];
            Array.Copy(GetBytes(index) ?? new byte[0], offset, part, 0, count);
            return part;
        }

        public object this[int index]
        {
            get { return columns[index].Kind >= DT_IMAGE && !columns[index].IsNumber ? new BlobColumn(this, index)
                : Get(index); }
            set { Set(At(index), value); }
        }

        object Get(int index)
        {
            if (IsNull(index))
                return null;
            switch (columns[index].Kind)
            {
                case DT_BOOL: return GetBoolean(index);
                case DT_I1: return GetSByte(index);
                case DT_I2: return GetInt16(index);
                case DT_I4: return GetInt32(index);
                case DT_I8: return GetInt64(index);
                case DT_UI1: return GetByte(index);
                case DT_UI2: return GetUInt16(index);
                case DT_UI4: return GetUInt32(index);
                case DT_UI8: return GetUInt64(index);
                case DT_R4: return GetSingle(index);
                case DT_R8: return GetDouble(index);
                case DT_CY: case DT_DECIMAL: case DT_NUMERIC: return GetDecimal(index);
                case DT_GUID: return GetGuid(index);
                case DT_BYTES: return GetBytes(index);
                case DT_STR: case DT_WSTR: return GetString(index);
                case DT_DBTIME: case DT_DBTIME2: return GetTime(index);
                case DT_DBTIMESTAMPOFFSET: return GetDateTimeOffset(index);
                default: return GetDateTime(index);
            }
        }

        void Set(Column column, object value)
        {
            if (value == null || value is DBNull)
                column.SetObject(row, null);
            else if (column.IsNumber)
                column.SetNumber(row, AsNumber(column, value));
            else
            {
                value = value is byte[] ? ((byte[])value).Clone() : AsText(column, value);
                var length = value is string ? ((string)value).Length : ((byte[])value).Length;
                if (length > column.Length && column.Kind >= DT_BYTES && column.Kind <= DT_WSTR)
                    throw new DoesNotFitBufferException(column);
                column.SetObject(row, value);
                bytes += length;
            }
        }

        static long AsNumber(Column column, object value)
        {
            if (column.Kind == DT_R4 || column.Kind == DT_R8)
                return BitConverter.DoubleToInt64Bits(Convert.ToDouble(value));
            if (value is int)
                return (int)value;
            if (value is DateTime)
                return ((DateTime)value).Ticks - Epoch;
            return value is TimeSpan ? ((TimeSpan)value).Ticks : value is ulong ? (long)(ulong)value
                : Convert.ToInt64(value);
        }

        static string AsText(Column column, object value)
        {
            if (value is string)
                return (string)value;
            if (value is decimal)
                return Math.Round((decimal)value, Math.Min(column.Scale, 28), MidpointRounding.AwayFromZero)
                    .ToString(Invariant);
            if (value is DateTimeOffset)
            {
                var moment = (DateTimeOffset)value;
                return string.Format(Invariant, "{0} {1}", moment.UtcTicks - Epoch, moment.Offset.TotalMinutes);
            }
            return value.ToString();
        }
    }

    public class BlobColumn
    {
        readonly PipelineBuffer buffer;
        readonly int index;

        public BlobColumn(PipelineBuffer buffer, int index)
        {
            this.buffer = buffer;
            this.index = index;
        }

        public uint Length { get { return buffer.GetBlobLength(index); } }
        public bool IsNull { get { return buffer.IsNull(index); } }
        public void SetNull() { buffer.SetNull(index); }
        public byte[] GetBlobData(int offset, int count) { return buffer.GetBlobData(index, offset, count); }
        public void AddBlobData(byte[] data) { buffer.AddBlobData(index, data); }
        public void AddBlobData(byte[] data, int count) { buffer.AddBlobData(index, data, count); }
        public void ResetBlobData() { buffer.ResetBlobData(index); }
    }
}
