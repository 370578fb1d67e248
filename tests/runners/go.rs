use crate::shop::{Shop, clean};

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("go");
    let run = clean(shop.collect(&["--", "go", "test", "./..."]).exits(1)).prints("got 10, want 30");
    assert!(!run.stdout.contains("=== RUN"), "{}", run.stdout);
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    // The second time, go would answer from its cache.
    for _ in 0..2 {
        clean(shop.collect(&["--", "go", "test", "./..."]).exits(0));
        shop.has_tests(10, 0, 1).is_green_and_covered();
    }
    shop.write(
        "order/z_test.go",
        "package order\n\nimport \"testing\"\n\nfunc TestPanics(t *testing.T) {\n\tgo panic(1)\n\tselect {}\n}\n",
    );
    shop.collect(&["--", "go", "test", "./..."]).exits(1).prints("panic: 1");
    shop.has_tests(10, 1, 1).fails("TestPanics");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_a_wrappers_own_flags_and_profile() {
    let shop = Shop::new("go");
    shop.write("test.sh", "mkdir target\ngo test -json -coverpkg=./... -coverprofile=target/own.out ./...\n");
    let run = clean(shop.collect(&["--runner", "go", "--", "sh", "test.sh"]).exits(1));
    run.prints(r#""Action":"fail","Package":"example.com/acme/shop/v2/order","Test":"TestCheckoutMember""#);
    assert!(shop.read("target/own.out").contains("pricing.go"));
    shop.has_tests(8, 2, 1).finds_the_fault();
}
