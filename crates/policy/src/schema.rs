//! JSON Schemas for editors, and the manual's tables of facts and functions.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::expr::functions;
use super::facts::{Facts, Record};
use super::layout;
use super::values::{Field, Shape, Type};
use super::yaml::{Form, Key};

/// The schema of a policy file.
pub fn policy() -> Json {
    let fields = shapes().into_iter().flat_map(Shape::visible);
    let facts = fields.map(|field| format!("{} ({}): {}", field.path(), (field.ty)(), field.doc));
    let calls = functions::all().map(|function| format!("{}: {}", function.usage, function.doc));
    let description = format!("A condition in CEL. It can use:\n{}", facts.chain(calls).join("\n"));
    let mut schema = document("patchgate policy", layout::POLICY);
    schema["definitions"] = json!({"condition": {"type": ["string", "boolean"], "description": description}});
    schema
}

/// The schema of a file of test cases.
pub fn cases() -> Json {
    document("patchgate policy cases", layout::CASES)
}

/// Every fact and function, in Markdown.
pub fn reference() -> String {
    let mut text = String::new();
    for shape in shapes() {
        let title = if shape.name.is_empty() { "Top level".to_owned() } else { format!("`{}`", shape.name) };
        text += &format!("## {title}\n\n| Fact | Type | Meaning |\n| --- | --- | --- |\n");
        text.extend(shape.visible().map(row));
        text.push('\n');
    }
    text += "## Functions\n\n| Function | Gives | Meaning |\n| --- | --- | --- |\n";
    text.extend(functions::all().map(|it| format!("| `{}` | {} | {} |\n", it.usage, (it.result)(), it.doc)));
    text
}

fn row(field: &Field) -> String {
    let (ty, mark) = ((field.ty)(), if field.may_be_unknown { " ?" } else { "" });
    let choices = match &ty {
        Type::Word(words) => format!(" One of {}.", words.iter().map(|word| format!("`\"{word}\"`")).join(", ")),
        _ => String::new(),
    };
    format!("| `{}` | {ty}{mark} | {}{choices} |\n", field.path(), field.doc)
}

/// Each record that a condition can reach, once, outermost first.
fn shapes() -> Vec<&'static Shape> {
    fn visit(ty: Type, found: &mut Vec<&'static Shape>) {
        match ty {
            Type::List(item) | Type::Named(item) => visit(*item, found),
            Type::Record(shape) if found.iter().all(|known| known.name != shape.name) => {
                found.push(shape);
                shape.visible().for_each(|field| visit((field.ty)(), found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    visit(Type::Record(Facts::shape()), &mut found);
    found
}

fn document(title: &str, keys: &'static [Key]) -> Json {
    let mut schema = of_form(&Form::Object(keys));
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!(title);
    schema
}

fn object(properties: impl Iterator<Item = (&'static str, &'static str, Json)>) -> Json {
    let described = properties.map(|(name, doc, mut schema)| {
        schema["description"] = json!(doc);
        (name, schema)
    });
    json!({"type": "object", "properties": described.collect::<Json>(), "additionalProperties": false})
}

fn of_form(form: &Form) -> Json {
    match form {
        Form::Version => json!({"const": 1}),
        Form::Text => json!({"type": "string"}),
        Form::Texts => of_form(&Form::Either(&Form::Text, &Form::List(&Form::Text))),
        Form::Name => json!({"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9_./-]*$"}),
        Form::Date => json!({"type": "string", "format": "date"}),
        Form::Boolean => json!({"type": "boolean"}),
        Form::Count => json!({"type": "integer", "minimum": 1}),
        Form::Condition => json!({"allOf": [{"$ref": "#/definitions/condition"}]}),
        Form::Word(words) => json!({"enum": words()}),
        Form::Facts => of_type(&Type::Record(Facts::shape()), false),
        Form::List(item) => json!({"type": "array", "items": of_form(item)}),
        Form::Named(item) => json!({"type": "object", "additionalProperties": of_form(item)}),
        Form::Either(one, other) => json!({"anyOf": [of_form(one), of_form(other)]}),
        Form::Object(keys) => {
            let mut schema = object(keys.iter().map(|key| (key.name, key.doc, of_form(&key.form))));
            schema["required"] = keys.iter().filter(|key| key.required).map(|key| key.name).collect();
            schema
        }
    }
}

fn of_type(ty: &Type, may_be_unknown: bool) -> Json {
    let schema = match ty {
        Type::Bool => of_form(&Form::Boolean),
        Type::Int => json!({"type": "integer", "minimum": 0}),
        Type::Decimal => json!({"type": "number"}),
        Type::Text => of_form(&Form::Text),
        Type::Word(words) => json!({"enum": words}),
        Type::Person => of_form(&Form::Either(&Form::Text, &Form::Object(layout::PERSON))),
        Type::List(item) => json!({"type": "array", "items": of_type(item, false)}),
        Type::Named(item) => return json!({"type": "object", "additionalProperties": of_type(item, may_be_unknown)}),
        Type::Any => json!({}),
        Type::Record(shape) => {
            let full = object(shape.given().map(|it| (it.name, it.doc, of_type(&(it.ty)(), it.may_be_unknown))));
            if shape.shorthand.is_some() { json!({"anyOf": [of_form(&Form::Text), full]}) } else { full }
        }
    };
    if may_be_unknown { json!({"anyOf": [schema, {"const": "unknown"}]}) } else { schema }
}
