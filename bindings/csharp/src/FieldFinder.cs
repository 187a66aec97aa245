#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Tickbus
{
    /// <summary>
    /// Finds the bytes of a message that are its value, in the order of their declaration.
    /// </summary>
    /// <remarks>
    /// Marshal.OffsetOf gives the marshalled layout, where a bool has four bytes and a char one, and
    /// asking for a field's address takes code made at run time. So this fills a message with ones at
    /// the offsets that have a certain bit, and reads the field: that tells one bit of its offset.
    /// </remarks>
    internal sealed unsafe class FieldFinder
    {
        private readonly MessageType message;
        private readonly List<Field> fields = new List<Field>();
        // Reflection shows a nullable's value only while its flag is set.
        private readonly List<int> nullableFlags = new List<int>();

        private FieldFinder(MessageType message) => this.message = message;

        /// <summary>Null if the type holds a pointer, whose value means nothing to another process.</summary>
        internal static Field[]? Find(MessageType message)
        {
            var finder = new FieldFinder(message);
            return finder.Visit(message.Type, whole => whole) ? finder.fields.ToArray() : null;
        }

        /// <summary><paramref name="read"/> gets this part from a boxed message.</summary>
        private bool Visit(Type type, Func<object, object?> read)
        {
            if (type == typeof(IntPtr) || type == typeof(UIntPtr) || !type.IsValueType) return false;
            if (Nullable.GetUnderlyingType(type) is Type inner)
            {
                nullableFlags.Add(Add(1, whole => read(whole) != null));
                return Visit(inner, read);
            }
            if (ScalarSize(type) is int size)
            {
                Add(size, whole => IsFirstByteSet(read(whole)!));
                return true;
            }
            int first = fields.Count;
            var members = type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            foreach (var member in members.OrderBy(member => member.MetadataToken))
            {
                if (!Visit(member.FieldType, whole => member.GetValue(read(whole)))) return false;
                // Reflection shows only the first element of a fixed buffer or an inline array.
                if (member.GetCustomAttribute<FixedBufferAttribute>() is FixedBufferAttribute buffer)
                {
                    Field element = fields[fields.Count - 1];
                    element.Size *= (nuint)buffer.Length;
                    fields[fields.Count - 1] = element;
                }
            }
            var inline = type.GetCustomAttributesData().FirstOrDefault(data => data.AttributeType.Name == "InlineArrayAttribute");
            return inline == null || Repeat(first, members[0].FieldType, (int)inline.ConstructorArguments[0].Value!);
        }

        private bool Repeat(int first, Type element, int length)
        {
#if NET9_0_OR_GREATER
            int? size = RuntimeHelpers.SizeOf(element.TypeHandle);
#else
            int? size = ScalarSize(element);
#endif
            if (!(size is int stride)) return false;
            var one = fields.GetRange(first, fields.Count - first);
            for (int index = 1; index < length; index++)
                fields.AddRange(one.Select(field => new Field { Offset = field.Offset + (nuint)(index * stride), Size = field.Size }));
            return true;
        }

        private int Add(int size, Func<object, bool> isSet)
        {
            var probe = new byte[message.Size];
            int offset = 0;
            for (int bit = 1; bit < probe.Length; bit <<= 1)
            {
                for (int at = 0; at < probe.Length; at++) probe[at] = Interop.Byte((at & bit) != 0);
                foreach (int flag in nullableFlags) probe[flag] = 1;
                fixed (byte* bytes = probe) offset |= isSet(message.Box(bytes)) ? bit : 0;
            }
            fields.Add(new Field { Offset = (nuint)offset, Size = (nuint)size });
            return offset;
        }

        // An enum has the code of its underlying type.
        private static int? ScalarSize(Type type) => Type.GetTypeCode(type) switch
        {
            TypeCode.Boolean or TypeCode.Byte or TypeCode.SByte => 1,
            TypeCode.Char or TypeCode.Int16 or TypeCode.UInt16 => 2,
            TypeCode.Int32 or TypeCode.UInt32 or TypeCode.Single => 4,
            TypeCode.Int64 or TypeCode.UInt64 or TypeCode.Double => 8,
            TypeCode.Decimal => 16,
            _ => null,
        };

        private static bool IsFirstByteSet(object scalar) => scalar switch
        {
            float value => *(byte*)&value != 0,
            double value => *(byte*)&value != 0,
            decimal value => *(byte*)&value != 0,
            // Every platform of the library is little-endian.
            _ => (Convert.ToUInt64(scalar) & 1) != 0,
        };
    }
}
