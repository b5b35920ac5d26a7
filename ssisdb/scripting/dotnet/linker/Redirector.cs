// Sends a script's calls to the host's replacements, and its paths and servers through the host's mappings.
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Mono.Cecil;
using Mono.Cecil.Cil;

sealed class Redirector
{
    // A mapping, and the arguments that it takes, as "Type.Method parameter".
    static readonly string[,] Rules =
    {
        { "LocalPath", @"^System\.IO\.(?!Path\.|\w+Exception\.)\S+ (path|\w*([fF]ile|Dir|Directory)Name)$" },
        { "LocalPath", @"^System\.Xml\.\S+\.(Load|Save|Create|Transform|\.ctor) (\w*[fF]ile[nN]ame|\w*(Uri|File)|ur[il])$" },
        { "LocalPath", @"^System\.Xml\.Schema\.XmlSchemaSet\.Add schemaUri$" },
        { "LocalPath", @"^System\.(Data\.Data(Set|Table)|Net|Security\.Cryptography\.X509Certificates)\.\S+ fileName$" },
        { "LocalPath", @"^System\.Environment\.set_CurrentDirectory value$" },
        { "Program", @"^System\.Diagnostics\.Process(StartInfo)?\.(\S+ fileName|set_(FileName|WorkingDirectory) value)$" },
        { "Database", @"^System\.Data\.SqlClient\.Sql(Connection|DataAdapter|BulkCopy)\.\.ctor \w*onnectionString$" },
        { "DatabaseOf", @"^System\.Data\.\S+Connection\.set_ConnectionString value$" },
        { "MailServer", @"^System\.Net\.Mail\.SmtpClient\.Send\w* this$" },
        { "WindowsPath", @"^System\.IO\.\w+\.get_(FullName|DirectoryName) return$" },
        { "WindowsPath", @"^System\.(IO\.Directory\.Get|Environment\.get_)CurrentDirectory return$" },
        { "TimeZone", @"^System\.TimeZoneInfo\.\w+Id (id|\w+TimeZoneId)$" },
    };

    readonly ModuleDefinition module, host;
    readonly TypeDefinition wrappers;
    readonly ILookup<string, MethodDefinition> replacements;
    readonly Dictionary<string, MethodReference> made = new Dictionary<string, MethodReference>();

    public Redirector(ModuleDefinition module, ModuleDefinition host)
    {
        this.module = module;
        this.host = host;
        var root = module.ImportReference(typeof(object));
        wrappers = new TypeDefinition("", "<Mapped>", TypeAttributes.Abstract | TypeAttributes.Sealed, root);
        replacements = (
            from type in host.Types
            from attribute in type.CustomAttributes
            where attribute.AttributeType.Name == "ReplacesAttribute"
            from method in type.Methods
            where method.IsPublic
            select new { Name = attribute.ConstructorArguments[0].Value + "." + method.Name, Method = method }
        ).ToLookup(each => each.Name, each => each.Method);
    }

    public void Finish() { module.Types.Add(wrappers); }

    public bool Redirect(Instruction instruction)
    {
        var call = instruction.Operand as MethodReference;
        if (call == null)
            return instruction.OpCode == OpCodes.Ldsfld && RedirectField(instruction);
        var takesAddress = instruction.OpCode == OpCodes.Ldftn;
        if (call.DeclaringType.Scope == module || call.ContainsGenericParameter || call.DeclaringType.IsValueType
            || (instruction.OpCode.FlowControl != FlowControl.Call && !(takesAddress && !call.HasThis)))
            return false;
        var key = instruction.OpCode + call.FullName;
        if (!made.ContainsKey(key))
            made[key] = Replacement(call, instruction.OpCode) ?? Wrapper(call, takesAddress ? OpCodes.Call : instruction.OpCode);
        if (made[key] == null)
            return false;
        // The new instruction is as long as the old one, so no branch moves.
        instruction.OpCode = takesAddress ? OpCodes.Ldftn : OpCodes.Call;
        instruction.Operand = made[key];
        return true;
    }

    bool RedirectField(Instruction instruction)
    {
        var field = (FieldReference)instruction.Operand;
        var match = replacements[field.DeclaringType.FullName + "." + field.Name].FirstOrDefault();
        if (match == null)
            return false;
        instruction.OpCode = OpCodes.Call;
        instruction.Operand = module.ImportReference(match);
        return true;
    }

    MethodReference Replacement(MethodReference call, OpCode code)
    {
        var creates = code == OpCodes.Newobj;
        var name = creates ? "New" : Regex.Replace(call.Name, "^Enumerate", "Get");
        var types = call.Parameters.Select(parameter => Plain(parameter.ParameterType));
        var wanted = call.HasThis && !creates ? new[] { call.DeclaringType.FullName }.Concat(types) : types;
        var match = replacements[call.DeclaringType.FullName + "." + name]
            .FirstOrDefault(each => each.Parameters.Select(parameter => Plain(parameter.ParameterType))
                .SequenceEqual(wanted));
        return match == null ? null : module.ImportReference(match);
    }

    // The host is built without Visual Basic's library, so it takes its enumerations as numbers.
    static string Plain(TypeReference type) =>
        type.Name == "MsgBoxStyle" || type.Name == "VbStrConv" ? "System.Int32" : type.FullName;

    MethodReference Wrapper(MethodReference call, OpCode code)
    {
        var definition = call.DeclaringType.FullName.StartsWith("System.") ? call.Resolve() : null;
        if (definition == null)
            return null;
        var creates = code == OpCodes.Newobj;
        var types = call.Parameters.Select(parameter => parameter.ParameterType).ToList();
        var mappings = definition.Parameters.Select(each => each.ParameterType.Name == "String"
            ? Mapping(definition, each.Name) : null).ToList();
        if (call.HasThis && !creates)
        {
            types.Insert(0, call.DeclaringType);
            mappings.Insert(0, Mapping(definition, "this"));
        }
        var result = Mapping(definition, "return");
        if (result == null && mappings.All(mapping => mapping == null))
            return null;

        var wrapper = new MethodDefinition(
            call.Name.TrimStart('.') + wrappers.Methods.Count, MethodAttributes.Static | MethodAttributes.Assembly,
            creates ? call.DeclaringType : call.ReturnType);
        var body = wrapper.Body.GetILProcessor();
        for (var at = 0; at < types.Count; at++)
        {
            wrapper.Parameters.Add(new ParameterDefinition(types[at]));
            body.Emit(OpCodes.Ldarg, wrapper.Parameters[at]);
            if (mappings[at]?.Parameters.Count == 2)
                body.Emit(OpCodes.Ldarg_0);
            if (mappings[at] != null)
                body.Emit(OpCodes.Call, mappings[at]);
        }
        body.Emit(code, call);
        if (result != null)
            body.Emit(OpCodes.Call, result);
        body.Emit(OpCodes.Ret);
        wrappers.Methods.Add(wrapper);
        return wrapper;
    }

    MethodReference Mapping(MethodDefinition method, string parameter)
    {
        var argument = method.DeclaringType.FullName + "." + method.Name + " " + parameter;
        for (var rule = 0; rule < Rules.GetLength(0); rule++)
            if (Regex.IsMatch(argument, Rules[rule, 1]))
                return module.ImportReference(host.GetType("Ssisdb.Mappings")
                    .Methods.Single(each => each.Name == Rules[rule, 0]));
        return null;
    }
}
