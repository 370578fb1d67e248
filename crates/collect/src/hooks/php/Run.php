<?php

namespace Patchgate;

use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;

require_once __DIR__ . '/Lines.php';

/** One start of PHPUnit, whichever its version. A test's key is its class and its name, joined by `::`. */
final class Run
{
    /** @var array<string, mixed>|null what a trial asks for */
    public ?array $trial = null;
    public Lines $lines;
    public bool $hasFailures = false;
    /** @var array<string, mixed> */
    private array $begin;
    private string $work;
    private string $writer;
    private int $process;
    private bool $hasBegun = false;
    /** @var array<string, string> the file of each planned test that has not started */
    private array $waiting = [];
    /** @var array<string, mixed>|null the result so far of the test that is running */
    private ?array $current = null;
    private string $currentKey = '';
    private float $startedAt = 0;

    public function __construct(Settings $settings)
    {
        $this->work = getenv('PATCHGATE_WORK');
        $this->process = getmypid();
        $this->writer = sprintf('%d-%d.%d', microtime(true) * 1000, $this->process, $this->process);
        // Only Linux tells of PHP's own flags.
        $words = @file_get_contents('/proc/self/cmdline');
        $arguments = $words ? array_slice(explode("\0", $words), 1, -1) : $_SERVER['argv'];
        $this->begin = ['runner' => 'phpunit', 'command' => [PHP_BINARY, ...$arguments], 'folder' => getcwd(), 'variables' => getenv()];
        $this->begin['details'] = ['script' => $_SERVER['argv'][0]];
        if (getenv('PATCHGATE_TRIAL')) {
            $this->trial = json_decode(file_get_contents("$this->work/trial.json"), true);
        }
        $this->lines = new Lines($this, $settings);
    }

    /** @return array{classname: string, name: string} JUnit's names */
    public static function id(string $key): array
    {
        [$class, $name] = explode('::', $key, 2);
        return ['classname' => strtr($class, '\\', '.'), 'name' => $name];
    }

    public static function keyOf(object $test): string
    {
        if (!$test instanceof TestCase) {
            return self::keyOfFile(method_exists($test, 'valueObjectForEvents') ? $test->valueObjectForEvents()->file() : $test->getName());
        }
        return get_class($test) . '::' . (method_exists($test, 'valueObjectForEvents') ? $test->valueObjectForEvents()->name() : $test->getName());
    }

    /** A PHPT test goes by its path in the project. */
    public static function keyOfFile(string $path): string
    {
        return '::' . str_replace(realpath(getenv('PATCHGATE_ROOT')) . DIRECTORY_SEPARATOR, '', $path);
    }

    /** @param array<string, mixed> $record */
    public function append(string $place, array $record): void
    {
        $line = json_encode($record, JSON_INVALID_UTF8_SUBSTITUTE) . "\n";
        @file_put_contents("$this->work/$place/$this->writer", $line, FILE_APPEND);
    }

    /** @param array<string, mixed> $fields */
    public function write(string $event, array $fields): void
    {
        // Not before, since PHPUnit may only have been asked to list its tests.
        if (!$this->hasBegun) {
            $this->hasBegun = true;
            $this->write('begin', $this->begin);
        }
        $this->append('journal', ['event' => $event] + $fields);
    }

    public function plan(TestSuite $suite): void
    {
        if (isset($this->trial['tests'])) {
            require_once __DIR__ . '/Choice.php';
            (new Choice($this->trial['tests'], $suite))->apply($suite);
        }
        foreach (self::testsOf($suite) as $test) {
            $this->waiting[self::keyOf($test)] = $test instanceof TestCase ? (new \ReflectionClass($test))->getFileName() : '';
        }
        $this->write('plan', ['tests' => array_map([self::class, 'id'], array_keys($this->waiting))]);
    }

    /** @return iterable<object> */
    public static function testsOf(TestSuite $suite): iterable
    {
        foreach ($suite as $test) {
            if ($test instanceof TestSuite) {
                yield from self::testsOf($test);
            } elseif (!self::standsForError($test)) {
                yield $test;
            }
        }
    }

    /** PHPUnit 9 puts a test of its own in place of one that it cannot load. */
    public static function standsForError(object $test): bool
    {
        return (bool) preg_match('/^PHPUnit.Framework.(Error|Warning)TestCase$/', get_class($test));
    }

    /** Starts a test, unless it is the one that is running. */
    public function start(string $key): void
    {
        if ($this->current && $this->currentKey === $key) {
            return;
        }
        $this->stop();
        $this->currentKey = $key;
        $this->current = self::id($key) + ['status' => 'passed', 'file' => $this->waiting[$key] ?? ''];
        unset($this->waiting[$key]);
        $this->write('start', self::id($key));
        $this->startedAt = microtime(true);
    }

    public function skip(string $key): void
    {
        $this->start($key);
        if ($this->current['status'] === 'passed') {
            $this->current['status'] = 'skipped';
        }
    }

    public function fail(string $key, string $kind, string $message, string $stack): void
    {
        $this->start($key);
        $this->hasFailures = true;
        $this->current['status'] = 'failed';
        $this->current['kind'] ??= $kind;
        $this->current['message'] = trim(($this->current['message'] ?? '') . "\n" . trim($message));
        $this->current['text'] = ($this->current['text'] ?? '') . preg_replace('~^' . preg_quote(__DIR__, '~') . '.*\n?~m', '', $stack);
    }

    public function stop(): void
    {
        if ($this->current) {
            $this->lines->stop($this->current['status'] === 'skipped');
            $this->write('result', $this->current + ['seconds' => microtime(true) - $this->startedAt]);
            $this->current = null;
        }
    }

    /** @return list<string> the keys of a class's tests that have not started */
    public function waitingIn(string $class): array
    {
        return array_values(preg_grep('/^' . preg_quote($class, '/') . '::/', array_keys($this->waiting)));
    }

    public function error(string $name, string $text): void
    {
        $this->hasFailures = true;
        $this->write('error', ['name' => $name, 'text' => $text]);
    }

    /** @param list<string> $refused what the tests gave and the settings do not allow, such as `risky tests` */
    public function end(int $status, array $refused): void
    {
        $this->stop();
        foreach ($status ? $refused : [] as $what) {
            $this->error('PHPUnit', "there were $what, on which PHPUnit is set to fail");
        }
        if ($status && !$this->hasFailures) {
            $this->error('PHPUnit', "PHPUnit exited with status $status, and no test failed");
        }
        $this->write('end', ['status' => $status]);
    }

    public function leave(): void
    {
        if (getmypid() !== $this->process) {
            return;
        }
        $last = error_get_last();
        if ($last && $last['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR | E_CORE_ERROR)) {
            $this->error('PHP', "PHP Fatal error: $last[message] in $last[file] on line $last[line]");
        }
        if ($leaked = Copy::leakedFile()) {
            $this->write('leak', ['path' => $leaked]);
        }
    }
}
