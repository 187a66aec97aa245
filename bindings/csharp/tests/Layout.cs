using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Tickbus;

/// <summary>Prints C that compiles only if this runtime's structs, constants and imports agree with tickbus.h.</summary>
internal static class Layout
{
    private const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic;

    private static readonly Assembly Library = typeof(Bus).Assembly;

    private static readonly string[] Structs =
    {
        "Field", "TypeInfo", "Config", "Stats", "Listener", "Delivery", "RawLetter", "RawChange", "RawMessage", "RawMail",
        "Bytes", "StepperStats", "Report", "ListenerId", "Topic", "LetterKey", "Address", "TimerId", "Clock",
    };

    private static readonly string[] Enums = { "Status", "Dispatch", "DeadReason", "LetterFlags", "Keep", "SelectKind", "ChangeKind" };

    internal static void Print()
    {
        Console.WriteLine("#include <tickbus.h>");
        foreach (var type in Structs.Select(Find))
        {
            Assert($"sizeof({CName(type)}) == {Size(type)}");
            foreach (var field in type.GetFields(All | BindingFlags.Instance))
            {
                Assert($"offsetof({CName(type)}, {Snake(field.Name)}) == {Marshal.OffsetOf(type, field.Name)}");
                Assert($"sizeof((({CName(type)} *)0)->{Snake(field.Name)}) == {Size(field.FieldType)}");
            }
        }
        foreach (var constant in Enums.Append("Native").SelectMany(name => Find(name).GetFields(All | BindingFlags.Static)))
            if (constant.Name != "Library") Assert($"TICKBUS_{Snake(constant.Name).ToUpperInvariant()} == {constant.GetRawConstantValue()}");
        foreach (var import in Find("Native").GetMethods(All | BindingFlags.Static))
        {
            Marshal.Prelink(import);
            // The compiler checks the count and the kinds of the arguments, and that none is cut short.
            var arguments = import.GetParameters().Select(parameter =>
                parameter.Name == "type" && parameter.ParameterType == typeof(uint) ? "(tickbus_type){UINT32_MAX}" : Argument(parameter.ParameterType));
            string call = $"{import.Name}({string.Join(", ", arguments)})";
            Console.WriteLine($"void call_{import.Name}(void) {{ {call}; }}");
            if (import.ReturnType != typeof(void)) Assert($"sizeof({call}) == {Size(import.ReturnType)}");
        }
    }

    private static Type Find(string name) => Library.GetType($"Tickbus.{name}", throwOnError: true)!;

    private static void Assert(string condition) => Console.WriteLine($"_Static_assert({condition}, \"C# differs\");");

    private static string Snake(string name) => Regex.Replace(name, "(?<=.)[A-Z]", "_$0").ToLowerInvariant();

    private static string CName(Type type) => "tickbus_" + Snake(Regex.Replace(type.Name, "^Raw|Letter(?=Key)", ""));

    private static int Size(Type type) => type.IsPointer ? IntPtr.Size : Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);

    private static string Argument(Type type) =>
        type.IsPointer && Structs.Contains(type.GetElementType()!.Name) ? $"({CName(type.GetElementType()!)} *)0"
        : type.IsPointer || type == typeof(IntPtr) ? "(void *)0"
        : Structs.Contains(type.Name) ? $"({CName(type)}){{0}}"
        : type == typeof(uint) ? "UINT32_MAX"
        : type == typeof(int) ? "INT32_MIN"
        : type == typeof(ulong) ? "UINT64_MAX"
        : type == typeof(UIntPtr) ? "SIZE_MAX"
        : type == typeof(double) ? "0.5"
        : type == typeof(byte) ? "true"
        : throw new Exception($"{type} may not be blittable");
}
