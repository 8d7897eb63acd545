use super::package_if_loader;

#[test]
fn only_the_loaders_frame_gives_a_package() {
    let package = |name: &str| package_if_loader(name.as_bytes());
    assert_eq!(package("a.shaded.loader.NativeLibrary").unwrap(), b"a/shaded/");
    assert_eq!(package("loader.NativeLibrary").unwrap(), b"");
    assert_eq!(package("java.lang.ClassLoader$NativeLibrary"), None);
    assert_eq!(package("jdk.internal.loader.NativeLibrary"), None);
}
