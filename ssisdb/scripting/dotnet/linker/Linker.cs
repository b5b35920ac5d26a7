// Binds an assembly to the host and to Mono's libraries, and prints each type or member that stays unresolved.
// Usage: linker.exe INPUT OUTPUT NAME HOST LIBRARY_FOLDER...
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Mono.Cecil;

sealed class Linker : DefaultAssemblyResolver
{
    // Where a type is looked for when its own assembly is not here, as with those of .NET Core.
    static readonly string[] Core = { "mscorlib", "System", "System.Core", "System.Xml", "System.Xml.Linq" };

    // Mono has these, but they need a desktop or Windows itself. Only the host's stand-ins count.
    static readonly Regex WindowsOnly = new Regex(@"^System\.(Windows\.Forms|Data\.OleDb|Management)\.");

    readonly SortedSet<string> missing = new SortedSet<string>();
    readonly Dictionary<string, AssemblyDefinition> found = new Dictionary<string, AssemblyDefinition>();
    ModuleDefinition module, host;

    static void Main(string[] arguments)
    {
        var linker = new Linker();
        linker.RemoveSearchDirectory(".");
        linker.RemoveSearchDirectory("bin");
        foreach (var folder in arguments.Skip(4))
            linker.AddSearchDirectory(folder);
        linker.Link(arguments[0], arguments[1], arguments[2], arguments[3]);
    }

    // Versions are ignored: a script for .NET 2.0 runs on the libraries of 4.5.
    public override AssemblyDefinition Resolve(AssemblyNameReference name)
    {
        if (!found.ContainsKey(name.Name))
        {
            var file = GetSearchDirectories().Select(folder => Path.Combine(folder, name.Name + ".dll"))
                .FirstOrDefault(File.Exists);
            found[name.Name] = file == null ? null : AssemblyDefinition.ReadAssembly(file,
                new ReaderParameters { AssemblyResolver = this });
        }
        return found[name.Name];
    }

    void Link(string input, string output, string name, string hostFile)
    {
        host = ModuleDefinition.ReadModule(hostFile, new ReaderParameters { AssemblyResolver = this });
        found[host.Assembly.Name.Name] = host.Assembly;
        module = ModuleDefinition.ReadModule(input, new ReaderParameters { AssemblyResolver = this });

        foreach (var type in module.GetTypeReferences().Where(each => !each.IsNested).ToArray())
            Bind(type);
        // Such as the designer's attributes on generated code. Nothing runs them.
        foreach (var owner in AttributeOwners())
            foreach (var attribute in owner.CustomAttributes.Where(each => missing.Contains(each.AttributeType.FullName)).ToArray())
                owner.CustomAttributes.Remove(attribute);
        missing.RemoveWhere(type => type.EndsWith("Attribute"));

        // Mono would take an override of nothing for a new method, which nothing then calls.
        foreach (var method in module.GetTypes().SelectMany(type => type.Methods).Where(OverridesNothing))
            missing.Add(method.DeclaringType.BaseType.FullName + "." + method.Name);

        var redirector = new Redirector(module, host);
        foreach (var method in module.GetTypes().SelectMany(type => type.Methods).Where(each => each.HasBody).ToArray())
            foreach (var instruction in method.Body.Instructions)
            {
                var member = instruction.Operand as MemberReference;
                if (redirector.Redirect(instruction))
                    continue;
                if (member != null && !Resolves(member))
                    missing.Add(Regex.Replace(member.FullName, @"^\S+ ", "").Replace("::", "."));
            }
        redirector.Finish();

        foreach (var line in missing)
            Console.WriteLine(line);
        Rename(name);
        module.Write(output);
    }

    void Bind(TypeReference type)
    {
        if (type.Namespace.StartsWith("Microsoft.SqlServer.Dts"))
            type.Name = Regex.Replace(type.Name, @"^(IDTS\w+)90$", "${1}100");
        if (type.FullName == "System.Data.OleDb.OleDbDataAdapter")
            type.Namespace = "Ssisdb"; // Under its own name, the stand-in would make scripts' source ambiguous.
        var libraries = WindowsOnly.IsMatch(type.FullName) ? new string[0] : new[] { type.Scope.Name }.Concat(Core);
        var home = new[] { host.Assembly.Name.Name }.Concat(libraries)
            .Select(library => Resolve(new AssemblyNameReference(library, null)))
            .FirstOrDefault(assembly => assembly?.MainModule.GetType(type.FullName)?.IsPublic == true);
        if (home == null)
        {
            missing.Add(type.FullName);
            return;
        }
        var reference = module.AssemblyReferences.FirstOrDefault(each => each.Name == home.Name.Name);
        if (reference == null)
            module.AssemblyReferences.Add(reference = new AssemblyNameReference(home.Name.Name, null));
        reference.Version = home.Name.Version;
        reference.PublicKeyToken = home.Name.PublicKeyToken;
        type.Scope = reference;
    }

    bool Resolves(MemberReference member)
    {
        var owner = member.DeclaringType;
        if (member is TypeReference || owner.IsArray || missing.Contains(owner.GetElementType().FullName))
            return true; // An array's methods are the runtime's, and a missing type is named once.
        // Cecil overlooks whether a method is static, which Mono does not.
        var definition = member.Resolve();
        return definition != null && (definition as MethodDefinition)?.HasThis == (member as MethodReference)?.HasThis;
    }

    bool OverridesNothing(MethodDefinition method)
    {
        if (!method.IsVirtual || method.IsNewSlot)
            return false;
        for (var type = method.DeclaringType; type.BaseType != null; )
        {
            if (type.BaseType.IsGenericInstance || missing.Contains(type.BaseType.FullName))
                return false;
            type = type.BaseType.Resolve();
            if (MetadataResolver.GetMethod(type.Methods, method)?.IsVirtual == true)
                return false;
        }
        return true;
    }

    IEnumerable<ICustomAttributeProvider> AttributeOwners()
    {
        var types = module.GetTypes().ToArray();
        var methods = types.SelectMany(type => type.Methods).ToArray();
        return new ICustomAttributeProvider[] { module, module.Assembly }.Concat(types).Concat(methods)
            .Concat(types.SelectMany(type => type.Fields)).Concat(types.SelectMany(type => type.Properties))
            .Concat(methods.SelectMany(method => method.Parameters))
                .Concat(methods.Select(method => method.MethodReturnType));
    }

    // Copies of a task keep one assembly name, and .NET Core's libraries also hold machine code.
    void Rename(string name)
    {
        module.Assembly.Name.Name = name;
        module.Assembly.Name.PublicKey = new byte[0];
        module.Assembly.Name.HasPublicKey = false;
        module.Assembly.SecurityDeclarations.Clear();
        module.Name = name + ".dll";
        module.Attributes = ModuleAttributes.ILOnly;
        module.Architecture = TargetArchitecture.I386;
    }
}
