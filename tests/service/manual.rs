//! The example client works as the manual says.

use crate::serve;

#[test]
fn the_python_client_posts_reads_and_follows() {
    let (folder, daemon) = serve("");
    let arguments = [concat!(env!("CARGO_MANIFEST_DIR"), "/examples/client.py"), &format!("http://{}", daemon.address)];
    let output = folder.command_of("python3", arguments).env("no_proxy", "127.0.0.1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(text.matches("applied with p_correct").count(), 3);
    assert!(text.contains("change: {'sequence': 1, 'student': 'example'"), "{text}");
}
