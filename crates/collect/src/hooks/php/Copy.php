<?php

namespace Patchgate;

use Composer\Autoload\ClassLoader;

/** In a copy, `vendor` is a link, so Composer would load the project's own code from the checkout. */
final class Copy
{
    /** The checkout, with a separator at its end, if this is a trial in a copy. */
    private static function checkout(): ?string
    {
        static $checkout;
        if ($checkout === null && getenv('PATCHGATE_TRIAL')) {
            $checkout = realpath(json_decode(file_get_contents(getenv('PATCHGATE_WORK') . '/trial.json'))->checkout);
        }
        return $checkout && $checkout !== realpath(getenv('PATCHGATE_ROOT')) ? $checkout . DIRECTORY_SEPARATOR : null;
    }

    /** The copy's path for one into the checkout's own files. Null for any other. */
    private static function moved(string $path): ?string
    {
        // Composer writes `vendor/composer/../../src`, and the folder may exist only in the copy.
        $path = preg_replace('~[/\\\\]vendor[/\\\\]composer[/\\\\]\.\./\.\.~', '', $path);
        $path = (realpath($path) ?: $path) . DIRECTORY_SEPARATOR;
        $checkout = self::checkout();
        $name = $checkout && strpos($path, $checkout) === 0 ? substr($path, strlen($checkout)) : null;
        return $name === null || preg_match('~(^|[/\\\\])vendor[/\\\\]~', $name) ? null : rtrim(getenv('PATCHGATE_ROOT') . "/$name", '/\\');
    }

    /** @return array<string, string> the copy's files that Composer loads at once, by Composer's ids for them */
    private static function eagerFiles(): array
    {
        static $files;
        $list = 'vendor/composer/autoload_files.php';
        return $files ??= self::checkout() && is_file($list) ? array_filter(array_map([self::class, 'moved'], require $list)) : [];
    }

    /** Before Composer starts: has it take those files for loaded. */
    public static function holdBackFiles(): void
    {
        foreach (array_keys(self::eagerFiles()) as $id) {
            $GLOBALS['__composer_autoload_files'][$id] = true;
        }
    }

    public static function redirectAutoloading(): void
    {
        if (!self::checkout()) {
            return;
        }
        // A PHPUnit that Composer did not install leaves this to the project's bootstrap.
        if (is_file('vendor/autoload.php')) {
            require_once 'vendor/autoload.php';
        }
        $move = fn (array $paths) => array_map(fn (string $path) => self::moved($path) ?? $path, $paths);
        foreach (spl_autoload_functions() as $function) {
            $loader = is_array($function) ? $function[0] : null;
            if (!$loader instanceof ClassLoader) {
                continue;
            }
            foreach ($loader->getPrefixesPsr4() + ['' => $loader->getFallbackDirsPsr4()] as $prefix => $folders) {
                $loader->setPsr4($prefix, $move($folders));
            }
            foreach ($loader->getPrefixes() + ['' => $loader->getFallbackDirs()] as $prefix => $folders) {
                $loader->set($prefix, $move($folders));
            }
            $loader->addClassMap($move($loader->getClassMap()));
        }
        foreach (run() ? array_filter(self::eagerFiles(), 'is_file') : [] as $file) {
            require_once $file;
        }
    }

    /** A file of the project that was loaded from the checkout all the same. */
    public static function leakedFile(): ?string
    {
        $leaked = self::checkout() ? array_filter(get_included_files(), [self::class, 'moved']) : [];
        return reset($leaked) ?: null;
    }
}
