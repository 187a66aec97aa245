#nullable enable
using System;

namespace Tickbus
{
    /// <summary>How a call of the native library ended.</summary>
    public enum Status
    {
        /// <summary>It did what was asked.</summary>
        Ok,
        /// <summary>There was nothing to do. This is no error.</summary>
        None,
        /// <summary>A pointer was null.</summary>
        Null,
        /// <summary>An argument is out of range, or is no id that the library gives out.</summary>
        Invalid,
        /// <summary>The native library has another size for a struct.</summary>
        WrongSize,
        /// <summary>The bus has no such listener, inbox or clock, or has it no longer.</summary>
        Stale,
        /// <summary>The id or the name belongs to something else.</summary>
        Taken,
        /// <summary>The handle is inside another call, or has an open batch.</summary>
        Busy,
        /// <summary>The producer's lane is full. A drain makes room.</summary>
        Full,
        /// <summary>The bus has been disposed.</summary>
        Closed,
        /// <summary>A message cannot be compared, hashed or saved, or the handle is of another kind.</summary>
        Unsupported,
        /// <summary>A callback failed.</summary>
        Failed,
        /// <summary>A handler disposed another listener's connection, on a bus whose dispatch is not serial.</summary>
        Race,
        /// <summary>The bytes are no save file that this version can open.</summary>
        BadFile,
        /// <summary>There was no memory for a message.</summary>
        NoMemory,
        /// <summary>A fault in the native library.</summary>
        Panic,
    }

    /// <summary>A call that the bus refused. The message names the cause.</summary>
    public sealed class BusException : InvalidOperationException
    {
        internal BusException(Status status, string message) : base(message) => Status = status;

        /// <summary>The kind of error.</summary>
        public Status Status { get; }
    }
}
