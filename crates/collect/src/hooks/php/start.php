<?php
// Changes PHPUnit's arguments so that it loads our bootstrap, from which its run is listened to.

namespace Patchgate;

require_once __DIR__ . '/Settings.php';
require_once __DIR__ . '/Run.php';
require_once __DIR__ . '/Copy.php';

/** Flags that a trial drops: those that take a value, and those that do not. */
const REPORT_FLAGS = '/^--(log-[\w-]+|testdox-(html|text|xml)|coverage-(?!text|filter)[\w-]+|generate-baseline)(=|$)/';
const SWITCHES = '/^--(stop-on-|coverage-text|path-coverage|cache-result$)/';

/** This process's run, if it is PHPUnit's own. It is no global or static property, which PHPUnit may back up. */
function run(?Run $started = null): ?Run
{
    static $run;
    return $run = $started ?? $run;
}

function start(): void
{
    $arguments = array_slice($_SERVER['argv'], 1);
    $settings = new Settings($arguments);
    $run = run(new Run($settings));
    putenv('PATCHGATE_INSIDE=phpunit');
    putenv('PATCHGATE_PHP_BOOTSTRAP=' . $settings->bootstrap());
    $arguments = without($arguments, '/^--bootstrap(=|$)/');
    if ($run->trial) {
        $arguments = preg_grep(SWITCHES, without($arguments, REPORT_FLAGS), PREG_GREP_INVERT);
        $arguments = array_diff($arguments, $quiet = ['--no-logging', '--no-coverage', '--do-not-cache-result']);
        array_unshift($arguments, ...$quiet);
        Copy::holdBackFiles();
    }
    $GLOBALS['argv'] = $_SERVER['argv'] = [$_SERVER['argv'][0], '--bootstrap', __DIR__ . '/bootstrap.php', ...$arguments];
    $GLOBALS['argc'] = $_SERVER['argc'] = count($_SERVER['argv']);
    register_shutdown_function([$run, 'leave']);
}

/**
 * @param list<string> $arguments
 * @return list<string> without the flags that match, and their values
 */
function without(array $arguments, string $pattern): array
{
    $kept = [];
    for ($at = 0; $at < count($arguments); $at++) {
        if (!preg_match($pattern, $arguments[$at])) {
            $kept[] = $arguments[$at];
        } elseif (strpos($arguments[$at], '=') === false) {
            $at++;
        }
    }
    return $kept;
}

function listen(): void
{
    if (!run()) {
        return;
    }
    if (class_exists(\PHPUnit\Event\Facade::class)) {
        require_once __DIR__ . '/Tracer.php';
        \PHPUnit\Event\Facade::instance()->registerTracer(new Tracer(run()));
        return;
    }
    require_once __DIR__ . '/Listener.php';
    // Before PHPUnit 10, listeners come only from the settings or from the command's own list.
    $command = caller(\PHPUnit\TextUI\Command::class)['object'];
    (function (): void {
        $this->arguments['listeners'][] = new Listener(run());
    })->call($command);
}

/** @return array<string, mixed> the outermost call of a method of this class that led here */
function caller(string $class, ?string $method = null): array
{
    $matches = fn (array $frame) => ($frame['class'] ?? '') === $class && $frame['function'] === ($method ?? $frame['function']) && isset($frame['object']);
    $frames = array_filter(debug_backtrace(), $matches);
    return end($frames);
}
