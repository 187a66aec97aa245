#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Tickbus
{
    /// <summary>Gives a message the name that stands for it in files and digests. The default is the struct's full name.</summary>
    [AttributeUsage(AttributeTargets.Struct | AttributeTargets.Enum)]
    public sealed class MessageNameAttribute : Attribute
    {
        /// <summary>No other type of message may have the name.</summary>
        public MessageNameAttribute(string name) => Name = name;

        /// <summary>The name.</summary>
        public string Name { get; }
    }

    /// <summary>The types of messages: any unmanaged structs.</summary>
    public static class Message
    {
        /// <summary>Makes a type known, as its first use would. Only <see cref="Snapshot.Load"/> may need that sooner.</summary>
        public static void Register<T>() where T : unmanaged => _ = MessageType<T>.Number;
    }

    internal abstract unsafe class MessageType
    {
        private static readonly Dictionary<string, MessageType> ByName = new Dictionary<string, MessageType>();
        private static readonly ConcurrentDictionary<uint, MessageType> ByNumber = new ConcurrentDictionary<uint, MessageType>();

        private uint number;

        protected MessageType(Type type, int size) => (Type, Size) = (type, size);

        internal Type Type { get; }
        internal int Size { get; }

        internal static MessageType Of(uint number) => ByNumber[number];

        internal abstract object Box(void* value);

        protected uint Register()
        {
            string name = Type.GetCustomAttribute<MessageNameAttribute>()?.Name ?? Type.ToString();
            lock (ByName)
            {
                // The library would take the two for one, and a handler would read one as the other.
                if (ByName.TryGetValue(name, out var known))
                    return known.Type == Type ? known.number
                        : throw new BusException(Status.Taken, $"{Type} and {known.Type} both have the name \"{name}\": give one a [MessageName]");
                number = RegisterAs(name);
                ByName[name] = ByNumber[number] = this;
                return number;
            }
        }

        private uint RegisterAs(string name)
        {
            Field[]? fields = FieldFinder.Find(this);
            var info = Interop.Sized<TypeInfo>();
            // No managed struct needs more, and up to this a small one stays inline.
            (info.Size, info.Align) = ((nuint)Size, sizeof(ulong));
            if (Type.GetMethod(nameof(ToString), Type.EmptyTypes)?.DeclaringType != typeof(ValueType))
                (info.User, info.Describe) = (Interop.Hold(this), Callbacks.Describe);
            Field none;
            uint registered;
            fixed (byte* text = Interop.Utf8(name))
            fixed (Field* first = fields)
            {
                info.Name = text;
                // Null would say that the type cannot be saved, not that it is empty.
                info.Fields = fields?.Length == 0 ? &none : first;
                info.FieldCount = (nuint)(fields?.Length ?? 0);
                Status status = Native.tickbus_register(&info, &registered);
                if (status != Status.Ok) Interop.LetGo(info.User);
                status.Check();
            }
            return registered;
        }
    }

    internal sealed unsafe class MessageType<T> : MessageType where T : unmanaged
    {
        // Not set by a static constructor, which would wrap an error in a TypeInitializationException.
        private static uint cached;

        private MessageType() : base(typeof(T), sizeof(T)) { }

        internal static uint Number
        {
            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            get => cached != 0 ? cached : cached = new MessageType<T>().Register();
        }

        internal override object Box(void* value) => *(T*)value;
    }
}
