//! Holds the registered tables against the compiled Java classes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use jni_bindgen_reflection::Class;

use tilefold::backend::Function;

use crate::routines::ROUTINES;
use crate::steps::STEPS;

fn compiled(class: &str) -> Option<Class> {
    let Some(classes) = std::env::var_os("TILEFOLD_CLASSES") else {
        eprintln!(
            "skipped: `./x check` sets TILEFOLD_CLASSES to the folder of the compiled classes"
        );
        return None;
    };
    let path = Path::new(&classes).join(format!("io/tilefold/{class}.class"));
    Some(Class::read(&mut BufReader::new(File::open(path).unwrap())).unwrap())
}

#[test]
fn the_tables_have_exactly_the_native_methods_of_their_classes() {
    for (class, methods) in super::tables() {
        let Some(compiled) = compiled(class) else { return };
        let natives = compiled.methods.iter().filter(|method| method.is_native());
        let declared: BTreeSet<_> = natives
            .inspect(|method| assert!(method.is_static(), "{}", method.name))
            .map(|method| format!("{}{}", method.name, method.descriptor_str()))
            .collect();
        let registered =
            methods.iter().map(|method| format!("{}{}", method.name, method.signature));
        assert_eq!(registered.collect::<BTreeSet<_>>(), declared, "{class}");
    }
}

fn assert_constants(class: &str, names: impl Iterator<Item = String>) {
    let Some(compiled) = compiled(class) else { return };
    let constants = compiled.fields.iter().filter(|field| field.is_enum());
    assert_eq!(
        names.collect::<Vec<_>>(),
        constants.map(|field| field.name.as_str()).collect::<Vec<_>>()
    );
}

#[test]
fn the_routines_are_in_the_order_of_their_java_constants() {
    assert_constants("bridge/Routine", ROUTINES.iter().map(|routine| routine.name.to_owned()));
}

#[test]
fn the_steps_are_in_the_order_of_their_java_constants() {
    let formulas = Function::FORMULAS.iter().map(|function| format!("{function:?}").to_uppercase());
    assert_constants("bridge/Step", STEPS.iter().map(|step| step.0.to_owned()).chain(formulas));
}
