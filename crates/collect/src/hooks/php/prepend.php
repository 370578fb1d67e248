<?php
// Runs ahead of every PHP script, as auto_prepend_file. It adds flags if the script is PHPUnit.

namespace Patchgate;

/** The value of a flag, in either spelling. @param list<string> $arguments */
function flag(array $arguments, string ...$names): ?string
{
    foreach ($arguments as $i => $argument) {
        [$name, $value] = explode('=', $argument, 2) + [1 => $arguments[$i + 1] ?? ''];
        if (in_array($name, $names, true)) {
            return $value;
        }
    }
    return null;
}

/** @param list<string> $arguments @return array{\DOMXPath, string} the settings and their folder */
function settings(array $arguments): array
{
    $named = flag($arguments, '-c', '--configuration') ?? '.';
    $files = array_filter([$named, "$named/phpunit.xml", "$named/phpunit.dist.xml", "$named/phpunit.xml.dist"], 'is_file');
    $document = new \DOMDocument();
    if ($files && flag($arguments, '--no-configuration') === null) {
        @$document->load(reset($files));
    }
    return [new \DOMXPath($document), dirname(reset($files) ?: './.')];
}

function absolute(string $path, string $folder): string
{
    return preg_match('~^([/\\\\]|\w:)~', $path) ? $path : realpath($folder) . "/$path";
}

/** JUnit's names for one of php-code-coverage's test ids. @return array{classname: string, name: string} */
function identify(string $id): array
{
    [$class, $name] = explode('::', $id, 2) + [1 => ''];
    // From PHPUnit 10, a data set follows a `#`.
    if (preg_match('/^(\w+)#(.*)$/s', $name, $parts)) {
        $name = "$parts[1] with data set " . (ctype_digit($parts[2]) ? "#$parts[2]" : "\"$parts[2]\"");
    }
    return ['classname' => strtr($class, '\\', '.'), 'name' => $name];
}

function convert(string $saved, bool $byTest): void
{
    $whole = '';
    $tests = [];
    foreach ((include $saved)->getData()->lineCoverage() as $path => $lines) {
        $whole .= "SF:$path\n";
        foreach (array_filter($lines, 'is_array') as $line => $ids) {
            $whole .= "DA:$line," . count($ids) . "\n";
            foreach ($byTest ? $ids : [] as $id) {
                $tests[$id][$path][] = $line;
            }
        }
        $whole .= "end_of_record\n";
    }
    file_put_contents(getenv('PATCHGATE_FOLDER') . '/coverage-' . getmypid() . '.info', $whole);
    foreach ($tests as $id => $files) {
        append('lines', identify($id) + ['files' => $files]);
    }
}

/** @param array<string, mixed> $record */
function append(string $place, array $record): void
{
    $line = json_encode($record, JSON_INVALID_UTF8_SUBSTITUTE) . "\n";
    file_put_contents(getenv('PATCHGATE_WORK') . "/$place/" . getmypid(), $line, FILE_APPEND);
}

function note(string $text): void
{
    append('journal', ['event' => 'note', 'text' => $text]);
}

function extend(): void
{
    putenv('PATCHGATE_INSIDE=phpunit');
    $arguments = $_SERVER['argv'];
    [$settings, $folder] = settings($arguments);
    $added = [];
    // A report that the project asks for stays where it is, and is read from there.
    $output = function (string $flag, string $query, string $ours) use ($arguments, $settings, $folder, &$added): string {
        $given = flag($arguments, $flag);
        $configured = $settings->evaluate("string($query)");
        if ($given === null && $configured === '') {
            array_push($added, $flag, $ours);
            return $ours;
        }
        $theirs = $given === null ? absolute($configured, $folder) : absolute($given, '.');
        is_file($theirs) && unlink($theirs);
        return $theirs;
    };
    $scratch = getenv('PATCHGATE_WORK') . '/phpunit-' . getmypid();
    $junit = $output('--log-junit', '//logging/junit/@outputFile | //log[@type="junit"]/@target', "$scratch.xml");

    $filtered = flag($arguments, '--coverage-filter') ?? $settings->evaluate('count(//include/* | //whitelist/*)');
    $sources = $filtered ? [] : array_filter(['src', 'app', 'lib'], 'is_dir');
    $saved = '';
    if (!extension_loaded('pcov') && !extension_loaded('xdebug')) {
        note('no coverage: install the pcov or Xdebug extension for PHP');
    } elseif (!$filtered && !$sources) {
        note('no coverage: list the source folders under <source> in phpunit.xml');
    } elseif (flag($arguments, '--no-coverage') === null) {
        $saved = $output('--coverage-php', '//report/php/@outputFile', "$scratch.php");
        foreach ($sources as $source) {
            array_push($added, '--coverage-filter', $source);
        }
    }
    array_splice($_SERVER['argv'], 1, 0, $added);
    $GLOBALS['argv'] = $_SERVER['argv'];

    $process = getmypid();
    register_shutdown_function(function () use ($junit, $saved, $process): void {
        if (getmypid() !== $process || !is_file($junit)) {
            return;
        }
        $report = file_get_contents($junit);
        if ($report === '') {
            $text = implode(' ', error_get_last() ?? []);
            append('journal', ['event' => 'error', 'name' => 'PHPUnit stopped before its last test', 'text' => $text]);
            return;
        }
        file_put_contents(getenv('PATCHGATE_FOLDER') . "/junit-$process.xml", $report);
        ini_set('memory_limit', '-1');
        try {
            is_file($saved) && convert($saved, getenv('PATCHGATE_KEEP') || preg_match('/<(failure|error)\b/', $report));
        } catch (\Throwable $error) {
            note("no coverage: cannot read this PHPUnit's data: {$error->getMessage()}");
        }
    });
}

if (!getenv('PATCHGATE_INSIDE') && preg_match('/^phpunit([-.\d]*\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))) {
    extend();
}
if (getenv('PATCHGATE_PHP_PREPEND')) {
    require getenv('PATCHGATE_PHP_PREPEND');
}
