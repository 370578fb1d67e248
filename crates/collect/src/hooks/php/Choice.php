<?php

namespace Patchgate;

use PHPUnit\Framework\TestSuite;

/** Leaves in a suite only the tests that a trial chose, in their order, and those that they depend on. */
final class Choice
{
    /** @var array<string, float> by key */
    private array $positions = [];

    /** @param list<array{classname: string, name: string}> $chosen */
    public function __construct(array $chosen, TestSuite $suite)
    {
        foreach ($chosen as $position => $test) {
            $this->positions[strtr($test['classname'], '.', '\\') . "::$test[name]"] = $position;
        }
        $tests = iterator_to_array(Run::testsOf($suite), false);
        foreach ($tests as $test) {
            if (isset($this->positions[Run::keyOf($test)])) {
                $this->addDependencies($test, $tests);
            }
        }
    }

    /** @param list<object> $tests */
    private function addDependencies(object $test, array $tests): void
    {
        foreach ($test->requires() as $dependency) {
            [$class, $method] = explode('::', $dependency->getTarget());
            foreach ($tests as $other) {
                $key = Run::keyOf($other);
                $isNeeded = get_class($other) === $class && ($method === 'class' || explode(' ', $key)[0] === "$class::$method");
                if ($isNeeded && !isset($this->positions[$key])) {
                    // Just ahead of the test that needs it.
                    $this->positions[$key] = $this->positions[Run::keyOf($test)] - 1e-3;
                    $this->addDependencies($other, $tests);
                }
            }
        }
    }

    /** Returns the position of the first test that is left. */
    public function apply(TestSuite $suite): ?float
    {
        $kept = [];
        foreach ($suite->tests() as $test) {
            $position = $test instanceof TestSuite ? $this->apply($test) : $this->positions[Run::keyOf($test)] ?? null;
            if ($position !== null) {
                $kept[] = ['position' => $position, 'test' => $test];
            }
        }
        usort($kept, fn (array $first, array $second) => $first['position'] <=> $second['position']);
        $suite->setTests(array_column($kept, 'test'));
        return $kept[0]['position'] ?? null;
    }
}
