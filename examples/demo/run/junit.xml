<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="patchgate" tests="12" skipped="0" failures="3" errors="0">
    <testsuite name="tests" tests="12" skipped="0" errors="0" failures="3">
        <testcase name="test_contract_is_current" classname="tests.test_carrier" time="0.001" file="tests/test_carrier.py">
            <failure message="assert not True
 +  where True = contract_has_ended()" type="AssertionError">def test_contract_is_current():
&gt;       assert not contract_has_ended()
E       assert not True
E        +  where True = contract_has_ended()

tests/test_carrier.py:5: AssertionError</failure>
        </testcase>
        <testcase name="test_checkout_as_a_guest" classname="tests.test_order" time="0.000" file="tests/test_order.py"/>
        <testcase name="test_checkout_as_a_member" classname="tests.test_order" time="0.005" file="tests/test_order.py">
            <failure message="assert 194 == 174
 +  where 194 = &lt;function checkout at 0x7f58a214e5c0&gt;([(100, 2)], 1, member=True)
 +    where &lt;function checkout at 0x7f58a214e5c0&gt; = order.checkout" type="AssertionError">def test_checkout_as_a_member():
&gt;       assert order.checkout([(100, 2)], 1, member=True) == 174
E       assert 194 == 174
E        +  where 194 = &lt;function checkout at 0x7f58a214e5c0&gt;([(100, 2)], 1, member=True)
E        +    where &lt;function checkout at 0x7f58a214e5c0&gt; = order.checkout

tests/test_order.py:17: AssertionError</failure>
        </testcase>
        <testcase name="test_heavy_parcel" classname="tests.test_order" time="0.000" file="tests/test_order.py"/>
        <testcase name="test_light_parcel" classname="tests.test_order" time="0.000" file="tests/test_order.py"/>
        <testcase name="test_coupon" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
        <testcase name="test_empty_basket" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
        <testcase name="test_large_order" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
        <testcase name="test_large_order_of_a_member" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py">
            <failure message="assert 10 == 30
 +  where 10 = &lt;function discount at 0x7f58a214e7a0&gt;(200, member=True)
 +    where &lt;function discount at 0x7f58a214e7a0&gt; = pricing.discount" type="AssertionError">def test_large_order_of_a_member():
&gt;       assert pricing.discount(200, member=True) == 30
E       assert 10 == 30
E        +  where 10 = &lt;function discount at 0x7f58a214e7a0&gt;(200, member=True)
E        +    where &lt;function discount at 0x7f58a214e7a0&gt; = pricing.discount

tests/test_pricing.py:25: AssertionError</failure>
        </testcase>
        <testcase name="test_quantities_count" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
        <testcase name="test_small_order" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
        <testcase name="test_small_order_of_a_member" classname="tests.test_pricing" time="0.000" file="tests/test_pricing.py"/>
    </testsuite>
</testsuites>
